#pragma once

#include <QComboBox>

namespace gm {

class Document;

/// Chooses the document's target. Those that do not read the model are disabled.
class TargetBox : public QComboBox {
public:
    explicit TargetBox(Document& document);

private:
    void listTargets();
    void showChosen();

    Document& m_document;
};

} // namespace gm
