// The orthogonal Procrustes problem.
#pragma once

#include "shapemetric/core/types.hpp"

namespace shapemetric {

/// Which orthogonal matrices may be chosen: determinant +1, determinant -1, or either.
enum class Handedness { proper, mirrored, any };

/// The orthogonal R that maximises tr(R' C). With C = sum_i a_i b_i' = A' B, R b_i best matches
/// a_i. Where C's rank leaves a choice, one of the best is returned.
Eigen::Matrix2d best_rotation(const Eigen::Matrix2d& covariance, Handedness handedness);
Eigen::Matrix3d best_rotation(const Eigen::Matrix3d& covariance, Handedness handedness);
Eigen::MatrixXd best_rotation(const Eigen::MatrixXd& covariance, Handedness handedness);

double determinant(const Eigen::MatrixXd& square);

}  // namespace shapemetric
