# From schema nodes to codecs.

cdef dict CODECS = {
    nodes.Int: IntCodec,
    nodes.Bool: BoolCodec,
    nodes.Float: FloatCodec,
    nodes.Stepped: SteppedCodec,
    nodes.Angle: AngleCodec,
    nodes.Rotation: RotationCodec,
    nodes.Choice: ChoiceCodec,
    nodes.Flags: FlagsCodec,
    nodes.Text: TextCodec,
    nodes.AlphabetText: AlphabetCodec,
    nodes.Bytes: BytesCodec,
    nodes.Sequence: SequenceCodec,
    nodes.Mapping: MappingCodec,
    nodes.Dynamic: DynamicCodec,
    nodes.Record: RecordCodec,
    nodes.Optional: OptionalCodec,
    nodes.Union: UnionCodec,
    nodes.Converted: ConvertedCodec,
    nodes.Checked: CheckedCodec,
    nodes.Sized: SizedCodec,
    nodes.Aligned: AlignedCodec,
    nodes.Reordered: ReorderedCodec,
    nodes.Checksum: ChecksumCodec,
    nodes.Custom: CustomCodec,
}


cdef object codec_class(object node):
    if type(node) is nodes.Float and node.bits == 80:
        return ExtendedCodec
    if type(node) is nodes.Optional and type(node.presence) is not nodes.Bool:
        return TrailingCodec if type(node.presence) is nodes.ToEnd else ConditionalCodec
    if type(node) is nodes.Sequence and node.array_dtype is not None:
        return ArrayCodec
    return CODECS[type(node)]


@cython.internal
cdef class Compiler:
    # The bit order where the node being compiled stands.
    cdef bint msb
    cdef dict compiled, least

    def __init__(self, schema):
        self.msb = schema.msb_first
        self.compiled = {}
        self.least = measure.least_bits(schema.node)

    cdef Codec codec(self, object node):
        if type(node) is nodes.Ref:
            return self.codec(node.target)
        cdef Codec codec = self.compiled.get(node)
        if codec is None:
            codec = self.compiled[node] = codec_class(node)()
            codec.prepare(node, self)
        return codec

    cdef int64_t least_bits(self, object node) except -1:
        return min(self.least[node], MOST_COUNTED)
