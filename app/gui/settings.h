#pragma once

#include <QSettings>

namespace gm {

/// What the window remembers: settings.ini in the configuration folder, at version 1.
class Settings {
public:
    /// Without `isKept`, nothing is read or written, as for a screenshot.
    explicit Settings(bool isKept);

    bool isKept() const { return m_file != nullptr; }
    QVariant value(const QString& key, const QVariant& fallback = {}) const
    {
        return m_file ? m_file->value(key, fallback) : fallback;
    }
    void setValue(const QString& key, const QVariant& value);

    /// The latest first.
    QStringList recentFiles() const { return value("recent").toStringList(); }
    void addRecentFile(const QString& path);

private:
    void moveRuntimes();

    std::unique_ptr<QSettings> m_file;
};

} // namespace gm
