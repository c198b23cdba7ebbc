#pragma once

#include "model/tensor.h"

#include <QAbstractTableModel>

namespace gm {

/// The elements of a tensor, with its last axis across. They are read as they come into view.
class NumberTable : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void setTensor(std::optional<Tensor> tensor);

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : m_rows; }
    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : m_columns; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    Tensor m_tensor;
    /// The axes that run down.
    Dims m_outer;
    Dim m_rowLength = 1;
    int m_rows = 0;
    int m_columns = 0;
};

} // namespace gm
