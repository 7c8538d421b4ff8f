// The whole library. Each header can also be included alone.
#pragma once

#include "shapemetric/core/metric.hpp"
#include "shapemetric/curves/curve_set_metric.hpp"
#include "shapemetric/curves/elastic_metric.hpp"
#include "shapemetric/curves/kernels.hpp"
#include "shapemetric/faces/facial_curves.hpp"
#include "shapemetric/landmarks/handedness.hpp"
#include "shapemetric/landmarks/metric_learner.hpp"
#include "shapemetric/landmarks/procrustes_metric.hpp"
#include "shapemetric/search/embedding.hpp"
#include "shapemetric/search/index.hpp"
#include "shapemetric/search/neighbors.hpp"
#include "shapemetric/storage/saving.hpp"
