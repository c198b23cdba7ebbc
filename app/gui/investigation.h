#pragma once

#include "deploy/isolate/locate.h"
#include "deploy/isolate/reduce.h"

#include <QObject>
#include <QTimer>

#include <mutex>

namespace gm {

class Document;
class Navigator;
class Workspace;
struct Diagnosis;

/// Goes on from a verification that has failed: finds the first difference or the smallest failing part, and shows it.
class Investigation : public QObject {
public:
    Investigation(Document& document, Workspace& workspace, Navigator& navigator);

private:
    /// What the worker has so far, which outlasts a Stop.
    struct Progress {
        std::mutex mutex;
        Reduction best;
    };

    void locate();
    void showLocation(const Location& location);
    void reduce(bool anonymizes);
    Reduction bestSoFar() const;
    void showReduction(const Reduction& reduction, bool wasStopped);
    void savePart();
    void forget();

    Document& m_document;
    Workspace& m_workspace;
    Navigator& m_navigator;
    /// Null unless a reduction is under way.
    std::shared_ptr<Progress> m_progress;
    QTimer m_ticker;
    Reduction m_reduction;
    NodeRef m_firstDifference;
    bool m_hasMarks = false;
};

} // namespace gm
