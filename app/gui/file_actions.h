#pragma once

#include <QObject>

class QMenu;

namespace gm {

class Document;

/// Asks the user for files, and keeps unsaved edits from being lost.
class FileActions : public QObject {
public:
    FileActions(Document& document, QWidget* window);

    void openFile();
    void openFolder();
    void openSample();
    void openPath(const QString& path);
    void saveAs();
    /// Lists the other graphs of an open SavedModel.
    void fillTagMenu(QMenu& menu);
    /// Asks if there are unsaved edits.
    bool mayDropEdits();

private:
    QString suggestedPath() const;

    Document& m_document;
    QWidget* m_window;
};

} // namespace gm
