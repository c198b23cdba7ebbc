#pragma once

#include "model/statistics.h"
#include "support/theme.h"

#include <QImage>

namespace gm {

QImage drawHistogram(const Statistics& statistics, const Theme& theme);
/// The last axis runs across. A large tensor is sampled.
QImage drawHeatMap(const Tensor& tensor, const Statistics& statistics, const Theme& theme);

} // namespace gm
