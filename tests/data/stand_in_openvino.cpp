// Stands in for OpenVINO's C library, as stand_in.py does for a script: any model is the Relu of x, of four numbers.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace {

struct Sizes {
    std::int64_t rank;
    const std::int64_t* sizes;
};

struct Tensor {
    std::vector<std::int64_t> sizes{1, 4};
    std::vector<float> values = std::vector<float>(4);
};

struct Inference {
    Tensor input;
    Tensor output;
};

template <typename T, typename Value>
int give(T* result, Value value)
{
    *result = value;
    return 0;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter,cert-dcl50-cpp,modernize-avoid-variadic-functions,misc-use-internal-linkage)
extern "C" {

int ov_get_openvino_version(std::array<const char*, 2>* version)
{
    return give(version, std::array{"2026.4.0", "A stand-in"});
}

int ov_core_create(void** core)
{
    return give(core, nullptr);
}

int ov_core_read_model(void*, const char*, const char*, void** model)
{
    return give(model, nullptr);
}

int ov_core_compile_model(void*, const void*, const char*, std::size_t, void** compiled, ...)
{
    return give(compiled, nullptr);
}

int ov_compiled_model_create_infer_request(void*, Inference** inference)
{
    static Inference only;
    return give(inference, &only);
}

int ov_infer_request_get_input_tensor_by_index(Inference* inference, std::size_t, Tensor** tensor)
{
    return give(tensor, &inference->input);
}

int ov_infer_request_get_output_tensor_by_index(Inference* inference, std::size_t, Tensor** tensor)
{
    return give(tensor, &inference->output);
}

int ov_model_const_input_by_name(void*, const char* name, const char** port)
{
    return std::string_view(name) == "x" ? give(port, "input") : 1;
}

int ov_model_const_output_by_name(void*, const char* name, const char** port)
{
    return std::string_view(name) == "y:0" ? give(port, "output") : 1;
}

int ov_compiled_model_input_by_name(void* model, const char* name, const char** port)
{
    return ov_model_const_input_by_name(model, name, port);
}

/// In the IR that was saved it is "y".
int ov_compiled_model_output_by_name(void* model, const char* name, const char** port)
{
    return std::string_view(name) == "y" ? give(port, "output") : ov_model_const_output_by_name(model, name, port);
}

int ov_infer_request_get_tensor_by_const_port(Inference* inference, const char* port, Tensor** tensor)
{
    return give(tensor, std::string_view(port) == "input" ? &inference->input : &inference->output);
}

int ov_infer_request_infer(Inference* inference)
{
    inference->output = inference->input;
    for (float& value : inference->output.values)
        value = std::max(value, 0.0F);
    return 0;
}

int ov_tensor_set_shape(Tensor* tensor, Sizes shape)
{
    tensor->sizes.assign(shape.sizes, shape.sizes + shape.rank);
    tensor->values.resize(tensor->sizes.front() * tensor->sizes.back());
    return 0;
}

int ov_tensor_get_shape(Tensor* tensor, Sizes* shape)
{
    return give(shape, Sizes{std::ssize(tensor->sizes), tensor->sizes.data()});
}

int ov_tensor_get_size(Tensor* tensor, std::size_t* size)
{
    return give(size, tensor->values.size());
}

int ov_tensor_get_byte_size(Tensor* tensor, std::size_t* size)
{
    return give(size, tensor->values.size() * sizeof(float));
}

int ov_tensor_data(Tensor* tensor, void** data)
{
    return give(data, tensor->values.data());
}

void ov_core_free(void*) {}
void ov_model_free(void*) {}
void ov_compiled_model_free(void*) {}
void ov_infer_request_free(void*) {}
void ov_output_const_port_free(void*) {}
void ov_tensor_free(void*) {}
}
// NOLINTEND(readability-identifier-naming,readability-named-parameter,cert-dcl50-cpp,modernize-avoid-variadic-functions,misc-use-internal-linkage)
