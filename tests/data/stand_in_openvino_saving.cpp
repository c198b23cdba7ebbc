// What stand_in_openvino.cpp lacks to save IR: the functions of OpenVINO's C++ API, as it declares them. This is built
// with the older ABI of std::string, which none of the real copies in the tests has.

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
namespace ov {

using Names = std::unordered_set<std::string>;

struct Node {
    const std::string& get_friendly_name() const;
    void set_friendly_name(const std::string& given);

    std::string name;
    Names tensorNames;
};

template <typename Layer>
struct Output {
    Layer* get_node() const { return layer.get(); }
    void set_names(const Names& names) { layer->tensorNames = names; }
    void add_names(const Names& names) { layer->tensorNames.insert(names.begin(), names.end()); }

    std::shared_ptr<Layer> layer;
};

template struct Output<Node>;

struct Model {
    Output<Node> input(const std::string& name);
    Output<Node> output(const std::string& name);
    std::vector<std::shared_ptr<Node>> get_ops() const;

    std::shared_ptr<Node> x = std::make_shared<Node>(Node{"x", {"x:0"}});
    std::shared_ptr<Node> result = std::make_shared<Node>(Node{"y:0", {"y:0"}});
};

struct Core {
    explicit Core(const std::string& plugins);
    std::shared_ptr<Model> read_model(const std::string& model, const std::string& weights) const;
};

const std::string& Node::get_friendly_name() const
{
    return name;
}

void Node::set_friendly_name(const std::string& given)
{
    name = given;
}

Output<Node> Model::input(const std::string&)
{
    return {x};
}

Output<Node> Model::output(const std::string&)
{
    return {result};
}

std::vector<std::shared_ptr<Node>> Model::get_ops() const
{
    return {x, result};
}

Core::Core(const std::string&) {}

std::shared_ptr<Model> Core::read_model(const std::string&, const std::string&) const
{
    return std::make_shared<Model>();
}

void save_model(const std::shared_ptr<const Model>& model, const std::string& xml, bool compresses)
{
    const auto port = [](int id, const Names& names) {
        std::string listed;
        for (const std::string& name : names)
            listed += (listed.empty() ? "" : ",") + name;
        return "<port id='" + std::to_string(id) + "' precision='FP32' names='" + listed +
               "'><dim>1</dim><dim>4</dim></port>";
    };
    std::ofstream(xml) << "<net name='m' version='11'><layers><layer id='0' name='" << model->x->name
                       << "' type='Parameter' version='opset1'><data shape='1,4' element_type='f32'/><output>"
                       << port(0, model->x->tensorNames)
                       << "</output></layer><layer id='1' name='relu' type='ReLU' version='opset1'><input>"
                       << port(0, {}) << "</input><output>" << port(1, model->result->tensorNames)
                       << "</output></layer><layer id='2' name='" << model->result->name
                       << "' type='Result' version='opset1'><input>" << port(0, {})
                       << "</input></layer></layers><edges><edge from-layer='0' from-port='0' to-layer='1' "
                          "to-port='0'/><edge from-layer='1' from-port='1' to-layer='2' to-port='0'/></edges></net>";
    std::ofstream(std::filesystem::path(xml).replace_extension(".bin")) << (compresses ? "fp16" : "fp32");
}

} // namespace ov
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
