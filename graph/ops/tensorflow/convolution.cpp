// Ops that slide a window: convolutions, pooling, and their gradients.

#include "base/stop.h"
#include "ops/tensorflow/ops.h"
#include "ops/values.h"
#include "ops/work.h"

namespace gm {
namespace {

/// Where the axes of an image or volume lie, and how the window moves over them.
class Sliding {
public:
    Sliding(const OpContext& context, int rank) : m_context(context), m_rank(rank) {}

    int channelAxis() const { return m_context.hasChannelsFirst() ? 1 : m_rank - 1; }
    int spatialAxis(int nth) const { return nth + (m_context.hasChannelsFirst() ? 2 : 1); }
    int spatialCount() const { return m_rank - 2; }

    /// A list with one entry per axis; all ones if the op does not have it.
    Dims perAxis(std::string_view name) const
    {
        return m_context.attr(name).isSet() ? checked(m_context.intsAttr(name), name) : Dims(m_rank, 1);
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
};

int rankOfOp(const OpContext& context)
{
    return contains(context.op(), "3D") ? 5 : 4;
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

/// The places of an image that a window covers, for each place of the result.
class Window {
public:
    Window(const OpContext& context, const Shape& image, const Shape& result, Shape window,
           std::string_view dilations = "dilations")
        : m_sliding(context, rankOfOp(context)), m_image(image), m_window(std::move(window)),
          m_strides(m_sliding.perAxis("strides")), m_dilations(m_sliding.perAxis(dilations)), m_margins(image.rank())
    {
        context.demand(image.rank() == rankOfOp(context) && result.rank() == image.rank() &&
                       result.dim(0) == image.dim(0) && m_window.rank() == m_sliding.spatialCount());
        for (const int axis : {0, m_sliding.channelAxis()})
            context.demand(m_strides[axis] == 1 && m_dilations[axis] == 1);
        const Dims given = context.intsAttr("explicit_paddings");
        for (int nth = 0; nth < m_sliding.spatialCount(); ++nth) {
            const int axis = m_sliding.spatialAxis(nth);
            context.demand(std::max(m_strides[axis], m_dilations[axis]) <= INT32_MAX &&
                           result.dim(axis) == m_sliding.positions(axis, image.dim(axis), m_window.dim(nth),
                                                                   m_strides[axis], m_dilations[axis]));
            const Dim reach =
                ((result.dim(axis) - 1) * m_strides[axis]) + ((m_window.dim(nth) - 1) * m_dilations[axis]) + 1;
            if (context.stringAttr("padding") == "SAME")
                m_margins[axis] = std::max<Dim>(reach - image.dim(axis), 0) / 2;
            else if (std::ssize(given) == Dim{2} * image.rank())
                m_margins[axis] = given[Dim{2} * axis];
        }
    }

    int channelAxis() const { return m_sliding.channelAxis(); }

    /// Calls `visit` with the number of each place in the window that lies inside the image, and with the position of
    /// that channel there.
    void forEachTap(const Dims& inResult, Dim channel, const std::function<void(Dim, Dim)>& visit) const
    {
        Dims index = inResult;
        index[channelAxis()] = channel;
        forEachIndex(m_window, [&](Dim tap, const Dims& offsets) {
            for (int nth = 0; nth < m_window.rank(); ++nth) {
                const int axis = m_sliding.spatialAxis(nth);
                index[axis] = (inResult[axis] * m_strides[axis]) + (offsets[nth] * m_dilations[axis]) - m_margins[axis];
            }
            if (const Dim position = positionIn(m_image, index); position >= 0)
                visit(tap, position);
        });
    }

private:
    Sliding m_sliding;
    Shape m_image;
    Shape m_window;
    Dims m_strides;
    Dims m_dilations;
    Dims m_margins;
};

/// Calls `visit` for each product of a convolution, with the positions in the result, the image and the filter.
void forEachProduct(const OpContext& context, const Shape& image, const Shape& result,
                    const std::function<void(Dim, Dim, Dim)>& visit)
{
    const Shape& filter = context.shape(1);
    const Window window(context, image, result, filter.slice(0, -2));
    const int axis = window.channelAxis();
    // A depthwise filter is one with a group for each channel.
    const Dim depth = context.op().starts_with("Depthwise") ? 1 : filter.dim(-2);
    const Dim outputs = result.dim(axis);
    context.demand(filter.elementCount() > 0 && image.elementCount() > 0 && image.dim(axis) % depth == 0 &&
                   depth * outputs == filter.slice(-2).elementCount() && outputs % (image.dim(axis) / depth) == 0);
    context.demandWork(result, filter.elementCount() / outputs);
    const Dim channelStride = stepsOf(image)[axis].stride;
    forEachIndex(result, [&](Dim at, const Dims& index) {
        throwIfStopped();
        const Dim group = index[axis] / (outputs / (image.dim(axis) / depth));
        window.forEachTap(index, group * depth, [&](Dim tap, Dim position) {
            for (Dim channel = 0; channel < depth; ++channel)
                visit(at, position + (channel * channelStride), (((tap * depth) + channel) * outputs) + index[axis]);
        });
    });
}

void foldConvolution(OpContext& context)
{
    context.demand(isFloat(context.outputType(0)) && context.wantsValues(0));
    const bool isTransposed = context.inputCount() == 3;
    const Elements given(context, isTransposed ? 2 : 0);
    const Elements filter(context, 1);
    Numbers sums(context.outputShape().elementCount());
    if (isTransposed)
        forEachProduct(context, context.outputShape(), context.shape(2),
                       [&](Dim from, Dim to, Dim weight) { sums[to] += given[from] * filter[weight]; });
    else
        forEachProduct(context, context.shape(0), context.outputShape(),
                       [&](Dim to, Dim from, Dim weight) { sums[to] += given[from] * filter[weight]; });
    context.setValues(0, sums);
}

void foldPool(OpContext& context)
{
    context.demandFloats();
    const Sliding sliding(context, rankOfOp(context));
    const Shape sizes(sliding.perAxis("ksize"));
    const Shape spatial = sizes.slice(sliding.spatialAxis(0), sliding.spatialAxis(sliding.spatialCount()));
    context.demand(spatial.elementCount() == sizes.elementCount());
    context.demandWork(context.outputShape(), spatial.elementCount());
    const Window window(context, context.shape(0), context.outputShape(), spatial);
    const Elements image(context, 0);
    Results pooled(context);
    std::optional<Results> places;
    if (context.outputCount() > 1)
        places.emplace(context, 1);
    const Dim placeCount = context.shape(0).slice(context.boolAttr("include_batch_in_index") ? 0 : 1).elementCount();
    forEachIndex(context.outputShape(), [&](Dim at, const Dims& index) {
        Dim best = kOutside;
        double sum = 0;
        double count = 0;
        window.forEachTap(index, index[window.channelAxis()], [&](Dim, Dim position) {
            best = best < 0 || image.isLess(best, position) ? position : best;
            sum += image[position];
            ++count;
        });
        context.demand(!std::isnan(sum));
        pooled.set(at, context.op().starts_with("Avg") ? sum / count : image[best]);
        if (places)
            places->setWhole(at, best % placeCount);
    });
}

void foldPatches(OpContext& context)
{
    const Shape& image = context.shape(0);
    const Window window(context, image, context.outputShape(), Shape(context.intsAttr("ksizes")).slice(1, -1), "rates");
    const Elements pixels(context, 0);
    Results patches(context);
    const Dim channels = image.dim(-1);
    context.demand(patches.size() > 0);
    forEachIndex(context.outputShape().withDim(-1, 1), [&](Dim at, const Dims& index) {
        window.forEachTap(index, 0, [&](Dim tap, Dim position) {
            patches.copy((at * context.outputShape().dim(-1)) + (tap * channels), pixels, position, channels);
        });
    });
}

} // namespace

void addConvolutionOps(OpTable& ops)
{
    using enum OpKind;
    ops.add("Conv2D Conv3D", convolution, Convolution, Family::Convolution, folds(foldConvolution), convolutionWork);
    ops.add("QuantizedConv2D _FusedConv2D", convolution, Convolution, Family::Convolution, convolutionWork);
    ops.add("DepthwiseConv2dNative", depthwiseConvolution, Convolution, Family::Convolution, folds(foldConvolution),
            convolutionWork);
    ops.add("Dilation2D", dilation);
    ops.add("AvgPool AvgPool3D", pool, Pool | Inexact, Family::Pooling, folds(foldPool));
    ops.add("MaxPool MaxPool3D", pool, Pool, Family::Pooling, folds(foldPool));
    ops.add("QuantizedAvgPool QuantizedMaxPool", pool, Pool, Family::Pooling);
    ops.add("MaxPoolV2", pool, Family::Pooling);
    ops.add("MaxPoolWithArgmax", pool, Family::Pooling, folds(foldPool));
    ops.add("ExtractImagePatches", extractPatches, folds(foldPatches));
    ops.add("ExtractVolumePatches", extractPatches);
    ops.add("Conv2DBackpropInput Conv3DBackpropInputV2", shapedByInput(0), TransposedConvolution, Family::Convolution,
            folds(foldConvolution), convolutionWork);
    ops.add("DepthwiseConv2dNativeBackpropInput", shapedByInput(0), Family::Convolution, convolutionWork);
    ops.add("AvgPoolGrad AvgPool3DGrad", shapedByInput(0), Family::Pooling);
    ops.add("Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter", shapedByInput(1),
            Family::Convolution, convolutionWork);
    ops.add("MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax FractionalMaxPoolGrad", "[a,b,c,d] -> [a,b,c,d]",
            Family::Pooling);
    ops.add("Dilation2DBackpropInput", "[a,b,c,d] -> [a,b,c,d]");
    ops.add("LRN", "[a,b,c,d] -> [a,b,c,d]", Family::Normalization);
    ops.add("MaxPool3DGrad", "[a,b,c,d,e] -> [a,b,c,d,e]", Family::Pooling);
    ops.add("Conv3DBackpropInput", "[a,b,c,d,e] -> [a,b,c,d,e]", Family::Convolution, convolutionWork);
    ops.add("MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad", "_ [S] -> [S]", Family::Pooling);
    ops.add("Dilation2DBackpropFilter", "_ [S] -> [S]");
    ops.add("Conv3DBackpropFilter", "_ [S] -> [S]", Family::Convolution, convolutionWork);
    ops.add("LRNGrad", "[a,b,c,d]* -> [a,b,c,d]");
    ops.add("FractionalMaxPool FractionalAvgPool", "[b,?,?,c] -> [b,?,?,c] [?] [?]", Family::Pooling);
}

} // namespace gm
