from typing import Any, Dict

from sizes import check_sizes


def function_of(interpreter: Any) -> Any:
    """The interpreter has an order of its own, so tensors go by name."""
    takes, gives = interpreter.get_input_details(), interpreter.get_output_details()

    def run(inputs: Dict[str, Any]) -> Dict[str, Any]:
        check_sizes({detail["name"]: detail for detail in takes}, inputs)
        for detail in takes:
            interpreter.resize_tensor_input(detail["index"], inputs[detail["name"]].shape)
        interpreter.allocate_tensors()
        interpreter.reset_all_variables()  # Or a fused LSTM would go on from the call before.
        for detail in takes:
            interpreter.set_tensor(detail["index"], inputs[detail["name"]])
        interpreter.invoke()
        return {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in gives}
    return run
