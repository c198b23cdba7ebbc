#pragma once

#include "layout/graphviz_layout.h"
#include "picture/picture_request.h"

namespace gm {

struct OpsBasis;

/// Makes pictures, one at a time, and keeps what the next may need again. It is slow, so a window leaves it to workers.
class PictureMaker {
public:
    explicit PictureMaker(GraphvizLayout graphviz = GraphvizLayout()) : m_graphviz(std::move(graphviz)) {}

    Picture make(const PictureRequest& request, const std::atomic<bool>& stop = false);

private:
    const OpsBasis& basisFor(const PictureRequest& request);
    /// Null where Ops is asked for, or takes over.
    std::shared_ptr<const Network> networkFor(const PictureRequest& request);

    GraphvizLayout m_graphviz;
    std::shared_ptr<const OpsBasis> m_basis;
};

/// For `render` and the report.
Picture pictureForFile(const Diagnosis& diagnosis, PictureRequest request, Censor censor = {});

} // namespace gm
