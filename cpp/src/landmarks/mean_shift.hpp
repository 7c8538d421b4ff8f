// How a function of a mean shape changes with M, through the mean. Equation 14 leaves this out.
#pragma once

#include "landmarks/mean.hpp"

namespace shapemetric {

/// For f(mu) that ignores rotation, with gradient `pull` at the sample's mean: the (n - 1, n - 1)
/// matrix G with df = tr(dM G) for symmetric dM.
///
/// The mean solves (M + nu) mu = M Ybar, where Ybar, the average aligned shape, depends on M mu
/// with derivative K. Differentiating gives G = K(M w) mu' - w (mu - Ybar)', where w solves
/// (M + nu) w - M K(M w) = pull in the directions that change the mean's shape.
Matrix mean_shift(const Sample& sample, const SphereMean& mean, const Points& pull,
                  const Execution& execution);

}  // namespace shapemetric
