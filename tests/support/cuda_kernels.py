"""Which operators onnxruntime's CUDA provider runs in float32 at opset 15.

The facts are from docs/OperatorKernels.md of onnxruntime. A wheel lists its own kernels only where
it can load NVIDIA's libraries. MatMulInteger is left out, since it takes no uint8.
"""

import onnx

KERNELS = """
Abs Add And ArgMax ArgMin AveragePool BatchNormalization Cast Ceil Clip Compress Concat
ConstantOfShape Conv ConvTranspose Cos CumSum Div Dropout Einsum Elu Equal Erf Exp Expand EyeLike
Flatten Floor Gather GatherElements GatherND Gemm GlobalAveragePool GlobalMaxPool Greater
GreaterOrEqual HardSigmoid Identity If InstanceNormalization IsInf IsNaN LeakyRelu Less LessOrEqual
Log LogSoftmax MatMul Max MaxPool Min Mod Mul Neg NonZero Not OneHot Or PRelu Pad Pow Range
Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
ReduceSum ReduceSumSquare Relu Reshape Round ScatterElements ScatterND Selu Shape Sigmoid Sign Sin
Size Slice Softmax Softplus Softsign Split Sqrt Squeeze Sub Sum Tanh Tile TopK Transpose Unsqueeze
Where Xor
"""


def _operators(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from _operators(attribute.g)


def without_cuda_kernel(path):
    """Constants become weights when the model is loaded."""
    return set(_operators(onnx.load(path).graph)) - {"Constant", *KERNELS.split()}
