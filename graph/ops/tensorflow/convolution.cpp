// Ops that slide a window: convolutions, pooling, and their gradients.

#include "ops/tensorflow/ops.h"
#include "ops/work.h"

namespace gm {
namespace {

/// Where the axes of an image or volume lie, and how the window moves over them.
class Sliding {
public:
    Sliding(const OpContext& context, int rank)
        : m_context(context), m_rank(rank), m_isChannelsFirst(context.stringAttr("data_format").starts_with("NC"))
    {
    }

    int channelAxis() const { return m_isChannelsFirst ? 1 : m_rank - 1; }
    int spatialAxis(int nth) const { return nth + (m_isChannelsFirst ? 2 : 1); }
    int spatialCount() const { return m_rank - 2; }

    /// A list with one entry per axis; all ones if the op does not have it.
    Dims perAxis(std::string_view name) const
    {
        if (!m_context.attr(name).isSet())
            return Dims(m_rank, 1);
        return checked(m_context.intsAttr(name), name);
    }

    Dims checked(Dims values, std::string_view name) const
    {
        if (std::ssize(values) != m_rank)
            conflict("needs {} entries in {}, but has {}", m_rank, name, values.size());
        return values;
    }

    /// The number of places that the window takes along one axis.
    Dim positions(int axis, Dim size, Dim window, Dim stride, Dim dilation = 1) const
    {
        if (stride <= 0 || dilation <= 0)
            conflict("has a stride or dilation below 1");
        const std::string_view padding = m_context.stringAttr("padding");
        if (padding == "SAME")
            return size <= 0 ? size : ((size - 1) / stride) + 1;
        if (padding == "EXPLICIT") {
            const Dims margins = m_context.intsAttr("explicit_paddings");
            if (std::ssize(margins) != Dim{2} * m_rank)
                return kUnknownDim;
            size = addDims(size, addDims(margins[Dim{2} * axis], margins[(Dim{2} * axis) + 1]));
        }
        const Dim reach = window <= 0 ? kUnknownDim : addDims(multiplyDims(window - 1, dilation), 1);
        if (size < 0 || reach < 0)
            return kUnknownDim;
        if (reach > size && reach <= size + stride && m_context.op().starts_with("Extract"))
            return 0;
        if (reach > size)
            conflictAt(0, "cannot fit a window of {} into an axis of size {}", reach, size);
        return ((size - reach) / stride) + 1;
    }

    /// Slides a window, given per spatial axis, and leaves the other axes alone.
    Shape slide(Shape shape, const Shape& window, std::string_view dilationsName = "dilations") const
    {
        const Dims strides = perAxis("strides");
        const Dims dilations = perAxis(dilationsName);
        for (int nth = 0; nth < spatialCount(); ++nth) {
            const int axis = spatialAxis(nth);
            shape =
                shape.withDim(axis, positions(axis, shape.dim(axis), window.dim(nth), strides[axis], dilations[axis]));
        }
        return shape;
    }

private:
    const OpContext& m_context;
    int m_rank;
    bool m_isChannelsFirst;
};

int rankOfOp(const OpContext& context)
{
    return context.op().find("3D") == std::string::npos ? 4 : 5;
}

bool isVectorized(const OpContext& context)
{
    return context.stringAttr("data_format") == "NCHW_VECT_C";
}

void convolution(OpContext& context)
{
    if (isVectorized(context))
        return;
    const int rank = rankOfOp(context);
    const Sliding sliding(context, rank);
    // Newer runtimes take several batch axes.
    const Shape whole = context.withRankAtLeast(0, rank);
    const Shape input = whole.hasRank() ? whole.slice(-rank) : Shape::ofRank(rank);
    const Shape filter = context.withRank(1, rank);
    const Dim channels = input.dim(sliding.channelAxis());
    if (channels >= 0 && filter.dim(-2) >= 0) {
        if (filter.dim(-2) == 0 || channels % filter.dim(-2) != 0)
            conflict("has a filter for {} channels, but an input with {}", filter.dim(-2), channels);
        if (channels > 0)
            OpContext::divideEvenly(filter.dim(-1), channels / filter.dim(-2));
    }
    const Shape output = sliding.slide(input, filter).withDim(sliding.channelAxis(), filter.dim(-1));
    context.setAllShapes(Shape::scalar());
    context.setShape(0, whole.hasRank() ? concatenate(whole.slice(0, -rank), output) : output);
}

void depthwiseConvolution(OpContext& context)
{
    const Sliding sliding(context, 4);
    const Shape input = context.withRank(0, 4);
    const Shape filter = context.withRank(1, 4);
    const Dim channels = OpContext::same(input.dim(sliding.channelAxis()), filter.dim(2));
    context.setShape(
        0, sliding.slide(input, filter).withDim(sliding.channelAxis(), multiplyDims(channels, filter.dim(3))));
}

void dilation(OpContext& context)
{
    const Shape input = context.withRank(0, 4);
    const Shape filter = context.withRank(1, 3);
    const Dim channels = OpContext::same(input.dim(3), filter.dim(2));
    context.setShape(0, Sliding(context, 4).slide(input, filter, "rates").withDim(3, channels));
}

void pool(OpContext& context)
{
    if (isVectorized(context))
        return;
    const int rank = rankOfOp(context);
    const Sliding sliding(context, rank);
    Shape shape = context.withRank(0, rank);
    const bool takesInputs = context.op() == "MaxPoolV2";
    const std::optional<Dims> window = takesInputs ? context.integers(1) : context.intsAttr("ksize");
    const std::optional<Dims> strides = takesInputs ? context.integers(2) : context.intsAttr("strides");
    if (!window || !strides)
        return context.setShape(0, Shape::ofRank(rank));
    sliding.checked(*window, "ksize");
    sliding.checked(*strides, "strides");
    for (int axis = 1; axis < rank; ++axis) {
        if (axis != sliding.channelAxis() || (rank == 4 && context.op().starts_with("Max")))
            shape = shape.withDim(axis, sliding.positions(axis, shape.dim(axis), (*window)[axis], (*strides)[axis]));
    }
    context.setAllShapes(context.op().starts_with("Quantized") ? Shape::scalar() : shape);
    context.setShape(0, shape);
}

void extractPatches(OpContext& context)
{
    const int rank = context.op() == "ExtractVolumePatches" ? 5 : 4;
    const Sliding sliding(context, rank);
    const Shape input = context.withRank(0, rank);
    const Shape window = Shape(sliding.perAxis("ksizes")).slice(1, -1);
    context.setShape(
        0, sliding.slide(input, window, "rates").withDim(-1, multiplyDims(input.dim(-1), window.elementCount())));
}

/// A gradient that is told the shape of its result by the input at `slot`.
OpRule shapedByInput(int slot)
{
    return [slot](OpContext& context) {
        const Shape given = context.valuesAsShape(slot);
        const Shape any = Shape::ofRank(rankOfOp(context));
        if (context.op() != "Conv2DBackpropInput")
            return context.setShape(0, OpContext::same(given, any));
        const Sliding sliding(context, 4);
        Shape shape = any.withDim(0, context.withRank(2, 4).dim(0));
        context.withRank(1, 4);
        if (given.rank() == 2) {
            shape = shape.withDim(sliding.channelAxis(), context.shape(1).dim(2));
            shape = shape.withDim(sliding.spatialAxis(0), given.dim(0)).withDim(sliding.spatialAxis(1), given.dim(1));
            return context.setShape(0, shape);
        }
        context.setShape(0, OpContext::same(given, shape));
    };
}

} // namespace

void addConvolutionOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Conv2D Conv3D QuantizedConv2D _FusedConv2D", convolution)
        .is(Convolution)
        .in(Family::Convolution)
        .costs(convolutionWork);
    ops.add("DepthwiseConv2dNative", depthwiseConvolution)
        .is(Convolution)
        .in(Family::Convolution)
        .costs(convolutionWork);
    ops.add("Dilation2D", dilation);
    ops.add("AvgPool AvgPool3D MaxPool MaxPool3D QuantizedAvgPool QuantizedMaxPool", pool).is(Pool).in(Family::Pooling);
    ops.add("MaxPoolV2 MaxPoolWithArgmax", pool).in(Family::Pooling);
    ops.add("ExtractImagePatches ExtractVolumePatches", extractPatches);
    ops.add("Conv2DBackpropInput Conv3DBackpropInputV2", shapedByInput(0))
        .is(TransposedConvolution)
        .in(Family::Convolution)
        .costs(convolutionWork);
    ops.add("DepthwiseConv2dNativeBackpropInput", shapedByInput(0)).in(Family::Convolution).costs(convolutionWork);
    ops.add("AvgPoolGrad AvgPool3DGrad", shapedByInput(0)).in(Family::Pooling);
    ops.add("Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter", shapedByInput(1))
        .in(Family::Convolution)
        .costs(convolutionWork);
    ops.add("MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax FractionalMaxPoolGrad", "[a,b,c,d] -> [a,b,c,d]")
        .in(Family::Pooling);
    ops.add("Dilation2DBackpropInput", "[a,b,c,d] -> [a,b,c,d]");
    ops.add("LRN", "[a,b,c,d] -> [a,b,c,d]").in(Family::Normalization);
    ops.add("MaxPool3DGrad", "[a,b,c,d,e] -> [a,b,c,d,e]").in(Family::Pooling);
    ops.add("Conv3DBackpropInput", "[a,b,c,d,e] -> [a,b,c,d,e]").in(Family::Convolution).costs(convolutionWork);
    ops.add("MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad", "_ [S] -> [S]").in(Family::Pooling);
    ops.add("Dilation2DBackpropFilter", "_ [S] -> [S]");
    ops.add("Conv3DBackpropFilter", "_ [S] -> [S]").in(Family::Convolution).costs(convolutionWork);
    ops.add("LRNGrad", "[a,b,c,d]* -> [a,b,c,d]");
    ops.add("FractionalMaxPool FractionalAvgPool", "[b,?,?,c] -> [b,?,?,c] [?] [?]").in(Family::Pooling);
}

} // namespace gm
