#pragma once

#include <QSplitter>

#include <memory>

class QLabel;

namespace gm {

class Canvas;
class Document;
class SharedNetwork;
struct Revision;

/// Shows the document on the canvas. A model that it is compared with stands on the left, and moves along.
class CanvasStage : public QSplitter {
public:
    explicit CanvasStage(Document& document);
    CanvasStage(const CanvasStage&) = delete;
    CanvasStage& operator=(const CanvasStage&) = delete;
    ~CanvasStage() override;

    Canvas& canvas() const { return *m_canvas; }
    const std::shared_ptr<const SharedNetwork>& network() const { return m_network; }
    bool isDrawing() const;

    void reset();
    void showState();
    /// The signature that the network starts from.
    void chooseSignature(const std::string& name);

private:
    void showEarlier(const Revision& shown);
    void followEdit(const Revision& revision);
    void moveAlong(const Canvas& leader, Canvas& follower);

    Document& m_document;
    Canvas* m_canvas;
    Canvas* m_earlier;
    QLabel* m_earlierTitle;
    QLabel* m_laterTitle;
    std::string m_signature;
    std::shared_ptr<const SharedNetwork> m_network;
    bool m_isMovingAlong = false;
};

} // namespace gm
