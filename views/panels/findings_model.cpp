#include "panels/findings_model.h"

#include "support/qt_text.h"
#include "support/theme.h"

namespace gm {

// An index's internal id is 0 for a cause, and for a finding one more than the row of its cause.

FindingsModel::FindingsModel(QObject* parent)
    : QAbstractItemModel(parent),
      m_icons{badgeIcon(Severity::Error), badgeIcon(Severity::Warning), badgeIcon(Severity::Note)}
{
}

void FindingsModel::setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis, std::shared_ptr<const Groups> groups)
{
    beginResetModel();
    m_diagnosis = std::move(diagnosis);
    m_groups = std::move(groups);
    endResetModel();
}

const FindingGroup* FindingsModel::groupAt(const QModelIndex& index) const
{
    return index.isValid() ? &(*m_groups)[index.internalId() == 0 ? index.row() : index.internalId() - 1] : nullptr;
}

const Finding* FindingsModel::findingAt(const QModelIndex& index) const
{
    const FindingGroup* group = groupAt(index);
    return group != nullptr ? &m_diagnosis->findings[group->members[index.internalId() == 0 ? 0 : index.row()]]
                            : nullptr;
}

QModelIndex FindingsModel::indexOfCause(const std::string& cause) const
{
    return index(indexOf(*m_groups, cause, &FindingGroup::cause), 0);
}

QModelIndex FindingsModel::index(int row, int column, const QModelIndex& parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, static_cast<quintptr>(parent.row()) + 1)
                                         : QModelIndex();
}

QModelIndex FindingsModel::parent(const QModelIndex& child) const
{
    return child.internalId() == 0 ? QModelIndex()
                                   : createIndex(static_cast<int>(child.internalId()) - 1, 0, quintptr{0});
}

int FindingsModel::rowCount(const QModelIndex& parent) const
{
    if (!parent.isValid())
        return static_cast<int>(m_groups->size());
    const auto members = static_cast<int>(groupAt(parent)->members.size());
    return parent.internalId() == 0 && members > 1 ? members : 0;
}

QVariant FindingsModel::data(const QModelIndex& index, int role) const
{
    const Finding* finding = findingAt(index);
    if (finding == nullptr)
        return {};
    if (role == Qt::DecorationRole)
        return m_icons[static_cast<int>(finding->severity)];
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
        return {};
    QString text = toQt(index.internalId() == 0 ? finding->cause : finding->message);
    if (const int members = rowCount(index); members > 0)
        text += QString(" (%1)").arg(members);
    return role == Qt::ToolTipRole ? asToolTip(text) : text;
}

} // namespace gm
