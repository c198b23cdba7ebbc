#include "inspector/number_table.h"

#include "support/qt_text.h"

namespace gm {

void NumberTable::setTensor(std::optional<Tensor> tensor)
{
    // Qt's headers keep a record for each section.
    constexpr Dim kMostSections = 100000;
    beginResetModel();
    const bool hasElements = tensor && tensor->shape.elementCount() > 0;
    m_tensor = std::move(tensor).value_or(Tensor());
    const Shape outer = m_tensor.shape.rank() > 1 ? m_tensor.shape.slice(0, -1) : m_tensor.shape;
    m_outer = outer.dims();
    m_rowLength = m_tensor.shape.rank() > 1 ? m_tensor.shape.dim(-1) : 1;
    m_rows = hasElements ? static_cast<int>(std::min(outer.elementCount(), kMostSections)) : 0;
    m_columns = hasElements ? static_cast<int>(std::min(m_rowLength, kMostSections)) : 0;
    endResetModel();
}

QVariant NumberTable::data(const QModelIndex& index, int role) const
{
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
        return {};
    const Dim position = (index.row() * m_rowLength) + index.column();
    if (m_tensor.dtype == DType::String) {
        constexpr std::size_t kLongestText = 200;
        const std::vector<std::string>& all = m_tensor.strings;
        const QString text =
            all.empty() ? "" : toQt(all[std::min<Dim>(position, std::ssize(all) - 1)].substr(0, kLongestText));
        return role == Qt::DisplayRole ? text : asToolTip(text);
    }
    return QString::number(m_tensor.numberAt(position), 'g',
                           role == Qt::DisplayRole && !isInteger(m_tensor.dtype) ? 4 : 17);
}

QVariant NumberTable::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (role != Qt::DisplayRole)
        return {};
    if (orientation == Qt::Horizontal)
        return section;
    QStringList place;
    Dim rest = section;
    for (auto size = m_outer.rbegin(); size != m_outer.rend(); rest /= *size++)
        place.prepend(QString::number(rest % *size));
    return place.join(',');
}

} // namespace gm
