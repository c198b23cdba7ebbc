#pragma once

#include "inspector/shown_node.h"

#include <QScrollArea>

class QFormLayout;
class QLineEdit;

namespace gm {

/// A node's name, op, inputs and attributes, each in an editor that fits. Without a node, the model's tags and
/// signatures. Enter applies all that has been typed, as one step of the history.
class NodeForm : public QScrollArea {
    Q_OBJECT

public:
    explicit NodeForm(QWidget* parent = nullptr);

    void showNode(const ShownNode& shown);
    void focusOn(const QString& name);

    /// Beside the field whose step has failed.
    void showError(std::size_t step, const std::string& message);

signals:
    void editsRequested(const std::vector<gm::Step>& steps);

private:
    struct Field {
        QLineEdit* editor = nullptr;
        QString original;
        std::function<Step(const std::string&)> stepFor;
    };

    QLineEdit* addField(const QString& label, const QString& name, const std::string& text,
                        const std::function<Step(const std::string&)>& stepFor);
    void watch(QLineEdit* editor, const std::function<Step(const std::string&)>& stepFor);
    /// With the steps of all fields that were typed in.
    void apply(std::optional<Step> further = std::nullopt);
    void addMetadata();
    void addInputs();
    void addAttributes();
    void addAttribute(const std::string& name, const Attr& value, const AttrSignature* declared);
    Step setAttribute(const std::string& name, const std::string& text) const;

    ShownNode m_shown;
    QFormLayout* m_form = nullptr;
    std::vector<Field> m_fields;
    /// The names of the fields whose steps are under way, in their order.
    QStringList m_applied;
};

} // namespace gm
