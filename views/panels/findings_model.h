#pragma once

#include "pipeline/pipeline.h"

#include <QAbstractItemModel>
#include <QIcon>

#include <array>

namespace gm {

/// Causes, each with its findings below it.
class FindingsModel : public QAbstractItemModel {
public:
    explicit FindingsModel(QObject* parent = nullptr);

    using Groups = std::vector<FindingGroup>;

    void setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis, std::shared_ptr<const Groups> groups);
    /// For a cause, its first finding. Null for an invalid index.
    const Finding* findingAt(const QModelIndex& index) const;
    const FindingGroup* groupAt(const QModelIndex& index) const;
    QModelIndex indexOfCause(const std::string& cause) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& /*parent*/ = {}) const override { return 1; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    std::shared_ptr<const Diagnosis> m_diagnosis;
    std::shared_ptr<const Groups> m_groups = std::make_shared<const Groups>();
    std::array<QIcon, 3> m_icons;
};

} // namespace gm
