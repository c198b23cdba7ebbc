#pragma once

#include "picture/picture.h"
#include "support/background_job.h"
#include "support/node_list.h"

namespace gm {

class Canvas;

/// What the canvas shows, as a list in the order of execution, with the model's inputs, outputs and functions. Rows
/// are made when their parent is expanded.
class Outline : public NodeList {
public:
    explicit Outline(Canvas& canvas, QWidget* parent = nullptr);

    QSize sizeHint() const override { return {260, 220}; }
    bool isLoading() const { return m_job.isRunning(); }

private:
    struct Content;
    struct Row;

    void followPicture();
    void followSelection();
    void showContent(std::shared_ptr<const Content> content);
    void listEndpoints();
    void fill(QTreeWidgetItem* item);
    void addRows(QTreeWidgetItem* parent, const std::vector<Row>& rows);

    Canvas& m_canvas;
    /// The network or the tree that the list is of.
    std::shared_ptr<const void> m_subject;
    std::shared_ptr<const Content> m_content;
    QTreeWidgetItem* m_graphHeading = nullptr;
    /// The user's own choices, which outlast an edit.
    std::map<QString, bool> m_isExpanded;
    bool m_isFilling = false;
    BackgroundJob m_job;
};

} // namespace gm
