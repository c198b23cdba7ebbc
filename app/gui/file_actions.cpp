#include "gui/file_actions.h"

#include "formats/origin.h"
#include "gui/document.h"
#include "support/qt_text.h"

#include <QFileDialog>
#include <QMenu>
#include <QMessageBox>

namespace gm {
namespace {

std::filesystem::path toPath(const QString& path)
{
    return QFile::encodeName(path).toStdString();
}

} // namespace

FileActions::FileActions(Document& document, QWidget* window) : QObject(window), m_document(document), m_window(window)
{
}

bool FileActions::mayDropEdits()
{
    return m_document.history().isClean() ||
           QMessageBox::warning(m_window, "Unsaved repairs", "The repairs have not been saved.",
                                QMessageBox::Discard | QMessageBox::Cancel,
                                QMessageBox::Cancel) == QMessageBox::Discard;
}

void FileActions::openFile()
{
    openPath(QFileDialog::getOpenFileName(
        m_window, "Open a model", {},
        "All files (*);;TensorFlow models (*.pb *.pbtxt *.meta *tfevents*);;OpenVINO IR (*.xml)"));
}

void FileActions::openFolder()
{
    openPath(QFileDialog::getExistingDirectory(m_window, "Open a SavedModel"));
}

void FileActions::openSample()
{
    if (mayDropEdits())
        m_document.openSample();
}

void FileActions::openPath(const QString& path)
{
    if (!path.isEmpty() && mayDropEdits())
        m_document.open(toPath(path));
}

void FileActions::fillTagMenu(QMenu& menu)
{
    menu.clear();
    const Snapshot& snapshot = m_document.diagnosis()->snapshot();
    for (const std::vector<std::string>& tags :
         snapshot.metadata ? snapshot.metadata->otherTagSets : std::vector<std::vector<std::string>>()) {
        menu.addAction(toQt(join(tags, ",")).replace("&", "&&"), this, [this, tags, path = snapshot.origin->path] {
            if (mayDropEdits())
                m_document.open(path, {tags});
        });
    }
    menu.setEnabled(!menu.isEmpty());
}

QString FileActions::suggestedPath() const
{
    const Origin& origin = *m_document.diagnosis()->snapshot().origin;
    const std::filesystem::path source = origin.path.empty() ? toPath(m_document.name()) : origin.modelPath();
    const bool isFolder = origin.format.container == Container::SavedModel;
    const std::string extension = origin.format.container == Container::EventFile ? ".pb" : source.extension().string();
    const std::string name =
        isFolder ? source.filename().string() + "-repaired" : source.stem().string() + "-repaired" + extension;
    return QFile::decodeName((source.parent_path() / name).c_str());
}

void FileActions::saveAs()
{
    if (m_document.diagnosis()->hasErrors() &&
        QMessageBox::warning(m_window, "Errors remain",
                             "The model still has errors, and " + toQt(m_document.target().title) + " will refuse it.",
                             QMessageBox::Save | QMessageBox::Cancel, QMessageBox::Cancel) != QMessageBox::Save)
        return;
    const bool isIr = m_document.diagnosis()->snapshot().dialect == Dialect::OpenVino;
    const QStringList filters =
        isIr ? QStringList{"OpenVINO IR (*.xml)"}
             : QStringList{"As opened, or as the extension says (*)", "Binary GraphDef (*.pb)",
                           "Text GraphDef (*.pbtxt)", "MetaGraph (*.meta)", "SavedModel folder (*)"};
    const std::vector<std::string_view> formats{"", "pb", "pbtxt", "meta", "saved-model"};
    QString filter;
    const QString path =
        QFileDialog::getSaveFileName(m_window, "Save as", suggestedPath(), filters.join(";;"), &filter);
    if (!path.isEmpty())
        m_document.saveAs(toPath(path), parseFormat(formats[std::max<qsizetype>(filters.indexOf(filter), 0)]));
}

} // namespace gm
