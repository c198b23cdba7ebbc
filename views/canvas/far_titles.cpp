#include "canvas/painting.h"

#include <QPainter>

namespace gm {
namespace {

constexpr int kLargeFont = 11;
constexpr int kSmallFont = 9;
constexpr double kNarrowestBox = 21;
constexpr int kNarrowestBold = 52;
constexpr double kLowestBox = 7;

/// The usual ops by what is left when there is room for a few letters.
QString abbreviated(const QString& title)
{
    static const std::vector<std::pair<QString, QString>> forms{{"DepthwiseConv2dNative", "DWConv"},
                                                                {"GroupConvolution", "GConv"},
                                                                {"Convolution", "Conv"},
                                                                {"Conv2D", "Conv"},
                                                                {"Multiply", "Mul"},
                                                                {"Subtract", "Sub"},
                                                                {"Reduce", ""},
                                                                {"Strided", ""},
                                                                {"Fused", ""},
                                                                {"BatchMatMul", "MatMul"},
                                                                {"Quantized", "Q"},
                                                                {"Not on the path", "Aside"},
                                                                {"V2", ""},
                                                                {"V3", ""}};
    QString text = title;
    for (const auto& [whole, part] : forms)
        text.replace(whole, part);
    return text;
}

/// Which cells of the screen a title has taken.
class Occupancy {
public:
    explicit Occupancy(const QRect& screen)
        : m_screen(screen), m_columns((screen.width() / kCell) + 1),
          m_isTaken(static_cast<std::size_t>(m_columns) * ((screen.height() / kCell) + 1))
    {
    }

    bool isTaken(QPointF point) const
    {
        return m_screen.contains(point.toPoint()) && m_isTaken[cellOf(point.toPoint())];
    }

    /// Fails if a part of it is taken.
    bool take(const QRectF& wanted)
    {
        const QRect rect = wanted.toRect().intersected(m_screen);
        for (const bool marks : {false, true}) {
            for (int y = rect.top(); y <= rect.bottom(); y += kCell) {
                for (int x = rect.left(); x <= rect.right(); x += kCell) {
                    if (!marks && m_isTaken[cellOf({x, y})])
                        return false;
                    m_isTaken[cellOf({x, y})] = marks;
                }
            }
        }
        return true;
    }

private:
    static constexpr int kCell = 6;

    std::size_t cellOf(QPoint point) const
    {
        point -= m_screen.topLeft();
        return (static_cast<std::size_t>(point.y() / kCell) * m_columns) + (point.x() / kCell);
    }

    QRect m_screen;
    int m_columns;
    std::vector<bool> m_isTaken;
};

class TitlePainter {
public:
    TitlePainter(QPainter& painter, const Theme& theme)
        : m_painter(painter), m_theme(theme), m_toScreen(painter.worldTransform()), m_screen(painter.viewport()),
          m_occupancy(m_screen)
    {
    }

    void paint(const Picture& picture)
    {
        m_painter.save();
        m_painter.resetTransform();
        // Scopes, inputs and outputs get their room first. Of the boxes that are too small, faults do, then weights.
        std::array<std::vector<const Box*>, 6> turns;
        for (const Box& box : picture.boxes) {
            const QRectF rect = m_toScreen.mapRect(toQt(box.rect));
            if (box.isDimmed || !rect.intersects(m_screen))
                continue;
            if (box.kind == Box::Kind::OpenScope)
                turns[0].push_back(&box);
            else if (box.isRound && rect.width() < kNarrowestBold)
                turns[1].push_back(&box);
            else if (rect.width() >= kNarrowestBox && rect.height() >= kLowestBox)
                turns[2].push_back(&box);
            else if (box.kind != Box::Kind::Stub)
                turns.at(box.faults.count > 0 ? 3 : 4 + (box.rows.empty() ? 1 : 0)).push_back(&box);
        }
        for (std::size_t turn = 0; turn < turns.size(); ++turn) {
            for (const Box* box : turns.at(turn)) {
                const QRectF rect = m_toScreen.mapRect(toQt(box->rect));
                if (turn == 0)
                    paintOnScope(*box, rect);
                else if (turn == 2)
                    paintInside(*box, rect);
                else
                    paintOver(*box, rect.center(), box->isRound);
            }
        }
        m_painter.restore();
    }

private:
    /// Titles repeat, and copying one is many times as fast as setting it.
    const QImage& imageOf(const std::string& text, int width, int size, bool isTitle)
    {
        constexpr std::size_t kMostImages = 4000;
        // Pictures are exported on workers.
        thread_local std::map<std::tuple<std::string, int, int, bool, bool, double>, QImage> images;
        if (images.size() > kMostImages)
            images.clear();
        const double ratio = m_painter.device()->devicePixelRatioF();
        QImage& image = images[{text, width, size, isTitle, m_theme.isDark, ratio}];
        if (!image.isNull())
            return image;
        QFont font = isTitle && width >= kNarrowestBold ? m_theme.titleFont : m_theme.smallFont;
        font.setPixelSize(size);
        const auto fits = [&](const QString& tried) { return QFontMetrics(font).horizontalAdvance(tried) <= width; };
        QString shown = QString::fromStdString(text).simplified();
        if (isTitle && !fits(shown))
            shown = abbreviated(shown);
        if (!fits(shown))
            font.setStretch(width < kNarrowestBold ? QFont::Condensed : QFont::SemiCondensed);
        const QFontMetrics metrics(font);
        // In a narrow box, the dots would take the room of two letters.
        for (int count = std::min<int>(static_cast<int>(shown.size()), width / 3);
             width < kNarrowestBold && !fits(shown); --count)
            shown.truncate(count);
        shown = fits(shown) ? shown : metrics.elidedText(shown, Qt::ElideRight, width);
        image =
            QImage(QSize(metrics.horizontalAdvance(shown) + 2, size + 3) * ratio, QImage::Format_ARGB32_Premultiplied);
        image.setDevicePixelRatio(ratio);
        image.fill(Qt::transparent);
        QPainter painter(&image);
        painter.setFont(font);
        painter.setPen(m_theme.text);
        painter.drawText(QRectF(QPointF(), image.deviceIndependentSize()), Qt::AlignCenter, shown);
        return image;
    }

    static QRectF rectOf(const QImage& image, QPointF middle)
    {
        QRectF rect(QPointF(), image.deviceIndependentSize());
        rect.moveCenter(middle);
        return rect;
    }

    void paintInside(const Box& box, const QRectF& rect)
    {
        if (m_occupancy.isTaken(rect.center()) && rect.width() < kNarrowestBold)
            return;
        // In steps, so that boxes of nearly one width share their images.
        const int width = static_cast<int>(rect.width()) / 3 * 3;
        m_occupancy.take(rect.adjusted(3, 3, -3, -3));
        const bool isRoomy = rect.width() >= 72 && rect.height() >= kLargeFont + 6;
        const int size = isRoomy ? kLargeFont : kSmallFont;
        std::vector<std::string> lines{box.title};
        if (!box.details.empty() || (!box.rows.empty() && box.rows.front().node == box.node))
            lines.push_back(box.details.empty() ? box.rows.front().text : box.details);
        if (!box.rows.empty() && box.rows.back().isStacked)
            lines.push_back(box.rows.back().text);
        if (lines.size() == 1 || box.kind == Box::Kind::ClosedScope)
            lines.insert(lines.begin() + 1, box.subtitle);
        std::erase(lines, "");
        constexpr int kLine = kSmallFont + 2;
        lines.resize(std::clamp<std::size_t>(static_cast<int>(rect.height() - 2) / kLine, 1,
                                             std::max<std::size_t>(lines.size(), 1)));
        QPointF middle = rect.center() - QPointF(0, static_cast<double>(lines.size() - 1) * kLine / 2);
        for (const std::string& line : lines) {
            const bool isTitle = &line == &lines.front() && box.kind != Box::Kind::Stub;
            const QImage& image = imageOf(line, width, isTitle ? size : kSmallFont, isTitle);
            m_painter.drawImage(rectOf(image, middle).topLeft().toPoint(), image);
            middle.ry() += kLine;
        }
    }

    void paintTag(const QImage& image, const QRectF& rect, const QColor& color)
    {
        m_painter.fillRect(rect.adjusted(-2, 0, 2, 0).toRect(), m_theme.tint(color, 0.22));
        m_painter.drawImage(rect.topLeft().toPoint(), image);
    }

    /// At its top left corner, or at that of the screen if the scope reaches beyond it.
    void paintOnScope(const Box& box, const QRectF& rect)
    {
        constexpr int kWidest = 260;
        const QRectF shown = rect.intersected(m_screen);
        if (shown.width() < kNarrowestBox || m_occupancy.isTaken(shown.topLeft() + QPointF(8, 6)))
            return;
        const QImage& image =
            imageOf(box.title + " " + box.details, std::clamp(static_cast<int>(shown.width()) / 16 * 16, 80, kWidest),
                    kLargeFont, true);
        if (const QRectF tag(shown.topLeft() + QPointF(3, 1), image.deviceIndependentSize()); m_occupancy.take(tag))
            paintTag(image, tag, m_theme.of(box.frameColor()));
    }

    void paintOver(const Box& box, QPointF middle, bool matters)
    {
        const int widest = matters ? 90 : 60;
        if (m_occupancy.isTaken(middle))
            return;
        const std::string title = box.isRound ? box.title.substr(box.title.rfind('/') + 1)
                                              : abbreviated(QString::fromStdString(box.title)).toStdString();
        const QImage& image = imageOf(title, widest, kSmallFont, matters);
        // The margin leaves enough of the picture bare for its form to show.
        const double margin = matters ? 0 : 12;
        QRectF tag = rectOf(image, middle);
        tag.moveLeft(std::max(std::min(tag.left(), m_screen.right() - tag.width() - 2), m_screen.left() + 2.0));
        tag.moveTop(std::max(std::min(tag.top(), m_screen.bottom() - tag.height()), 0.0));
        if (m_occupancy.take(tag.adjusted(-margin / 2, -margin, margin / 2, margin)))
            paintTag(image, tag, m_theme.of(box.color));
    }

    QPainter& m_painter;
    const Theme& m_theme;
    QTransform m_toScreen;
    QRect m_screen;
    Occupancy m_occupancy;
};

} // namespace

void paintFarTitles(QPainter& painter, const Picture& picture, const Theme& theme)
{
    TitlePainter(painter, theme).paint(picture);
}

} // namespace gm
