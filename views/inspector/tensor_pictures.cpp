#include "inspector/tensor_pictures.h"

#include <QPainter>

#include <cmath>

namespace gm {
namespace {

// Twice what is shown, for dense screens.
constexpr int kWidth = 576;
constexpr int kHeight = 180;

} // namespace

QImage drawHistogram(const Statistics& statistics, const Theme& theme)
{
    QImage image(kWidth, kHeight, QImage::Format_RGB32);
    image.fill(theme.surface);
    QPainter painter(&image);
    const auto tallest = static_cast<double>(std::max<Dim>(std::ranges::max(statistics.histogram), 1));
    const int step = kWidth / static_cast<int>(statistics.histogram.size());
    int left = 0;
    for (const Dim count : statistics.histogram) {
        const auto height = static_cast<int>(std::ceil(static_cast<double>(count) / tallest * kHeight));
        painter.fillRect(std::exchange(left, left + step), kHeight - height, step - 2, height, theme.accent);
    }
    return image;
}

QImage drawHeatMap(const Tensor& tensor, const Statistics& statistics, const Theme& theme)
{
    const Dim columns = tensor.shape.dim(-1);
    const Dim rows = tensor.shape.elementCount() / columns;
    const double largest = std::max({-statistics.lowest, statistics.highest, 1e-30});
    const auto sample = [](int pixel, int pixels, Dim size) {
        return std::min(static_cast<Dim>(static_cast<double>(size) * pixel / pixels), size - 1);
    };
    QImage image(kWidth, kHeight, QImage::Format_RGB32);
    for (int y = 0; y < kHeight; ++y) {
        for (int x = 0; x < kWidth; ++x) {
            const double value = tensor.numberAt((sample(y, kHeight, rows) * columns) + sample(x, kWidth, columns));
            image.setPixelColor(
                x, y,
                std::isfinite(value)
                    ? theme.tint(value < 0 ? theme.accent : theme.colorOf(Severity::Error), std::abs(value) / largest)
                    : QColor(Qt::yellow));
        }
    }
    return image;
}

} // namespace gm
