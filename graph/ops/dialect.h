#pragma once

#include "model/snapshot.h"

namespace gm {

struct OpRow;

/// Where the padding of an axis stands: that before it in input 1, and that after it in another or the same.
struct PaddingPlaces {
    int before;
    int slotOfAfter;
    int after;
};

/// How the ops that slide a window are told its sizes.
struct WindowSpelling {
    /// The attributes of a pool, and of ExtractImagePatches.
    std::string_view pool;
    std::string_view patch;
    /// The axis that the first entry of such a list is for.
    int firstListedAxis;
    Shape (*sidesOfFilter)(std::string_view op, const Shape& filter);
    PaddingPlaces (*paddingOf)(int axis);
};

/// What differs between TensorFlow graphs and IR. Code asks for the difference that it cares about.
struct DialectRules {
    /// "This works on ... only."
    std::string_view title;
    /// What the graphs beside the main one are called.
    std::string_view subgraphs;
    /// Of a file that holds a bare graph.
    std::string_view ending;

    /// The op as the runtime spells it. IR takes any case; a type that no opset has gives an empty name.
    std::string_view (*canonicalName)(std::string_view op);
    /// Whether any known runtime has the op.
    bool (*defines)(std::string_view op);
    const OpRow& (*rowOf)(std::string_view op);

    Dims (*integersIn)(const Attr& list);
    /// A mask of a StridedSlice.
    std::uint64_t (*maskIn)(const Attr& mask);
    WindowSpelling windows;

    /// Control edges, and with them Switch and Merge: a node may be dead, or run many times.
    bool hasControlFlow;
    /// Nodes call the functions of a library. Otherwise each body belongs to its layer, and is always in use.
    bool hasCalls;
    /// Parameter and Result nodes are the interface, and every input has to be fed, whether used or not.
    bool declaresEnds;
    /// A node describes its own ports, in attributes that start with _, and its other attributes are text. Otherwise
    /// the op's signature gives the types of both.
    bool declaresPorts;
    /// Its ops can be folded. OpenVINO folds its own as it reads them.
    bool hasEvaluator;
    /// Slice, TopK and ReverseSequence may work along any axes, which they list.
    bool namesAxes;
    /// Images are NCHW, unless a node says otherwise.
    bool hasChannelsFirst;
    /// IR computes sizes from lists of scales, where TensorFlow has single factors.
    Dim mostTrackedReals;
};

const DialectRules& rulesOf(Dialect dialect);

} // namespace gm
