#include "gui/settings.h"

#include "base/system.h"
#include "deploy/verify/runtimes.h"
#include "support/qt_text.h"
#include "targets/target.h"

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
    moveRuntimes();
}

/// Earlier releases kept two runtimes here. One that runtimes.json has already goes first.
void Settings::moveRuntimes()
{
    for (const auto& [key, dialect] :
         {std::pair("runtimes/python", Dialect::TensorFlow), {"runtimes/openvino", Dialect::OpenVino}}) {
        if (!value(key).isValid())
            continue;
        const Target& target = *defaultTarget(dialect);
        const std::string path = toPath(value(key).toString());
        // They hold the usual one where the user chose none.
        const bool wasChosen = !path.empty() && path != target.stages.front().usualRuntime;
        const Result<> moved = rememberedRuntimes().and_then([&](const RuntimePaths& known) {
            return wasChosen && !known.contains(target.name) ? rememberRuntime(target.name, path) : Result<>();
        });
        if (moved)
            m_file->remove(key);
    }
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
