#pragma once

#include "inspector/shown_node.h"

#include <QScrollArea>

class QFormLayout;
class QLineEdit;

namespace gm {

/// A node's name, op, inputs and attributes, each in an editor that fits. Without a node, the model's tags and
/// signatures. Each change is one step.
class NodeForm : public QScrollArea {
    Q_OBJECT

public:
    explicit NodeForm(QWidget* parent = nullptr);

    void showNode(const ShownNode& shown);
    void focusOn(const QString& name);

signals:
    void editRequested(const gm::Step& step);

private:
    /// Enter asks for the step, if the text has changed.
    QLineEdit* addField(const QString& label, const QString& name, const std::string& text,
                        const std::function<Step(const std::string&)>& stepFor);
    void addMetadata();
    void addInputs();
    void addAttributes();
    void addAttribute(const std::string& name, const Attr& value, const AttrSignature* declared);
    Step setAttribute(const std::string& name, const std::string& text) const;

    ShownNode m_shown;
    QFormLayout* m_form = nullptr;
};

} // namespace gm
