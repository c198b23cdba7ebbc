#include "gui/settings.h"

#include "base/system.h"
#include "support/qt_text.h"

namespace gm {

Settings::Settings(bool isKept)
{
    constexpr int kVersion = 1;
    if (isKept)
        m_file = std::make_unique<QSettings>(toQtPath(configurationFolder() / "settings.ini"), QSettings::IniFormat);
    // Those of a later version are left for it.
    if (value("version", kVersion).toInt() > kVersion)
        m_file.reset();
    setValue("version", kVersion);
}

void Settings::setValue(const QString& key, const QVariant& value)
{
    if (m_file && m_file->value(key) != value)
        m_file->setValue(key, value);
}

void Settings::addRecentFile(const QString& path)
{
    constexpr int kMostFiles = 8;
    QStringList files = recentFiles();
    files.removeAll(path);
    files.prepend(path);
    setValue("recent", files.mid(0, kMostFiles));
}

} // namespace gm
