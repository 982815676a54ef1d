/* Picks the sample type that holds every value of an HDF5 datatype. */
#include "dataservice/dataset_type.h"

#include "dataservice/hdf5_common.h"

#include <float.h>

static dataset_type refuse(const char *what)
{
    return (dataset_type){.refusal = what};
}

static dataset_type finish(hid_t type, weir_encoding encoding, bool is_plain)
{
    H5T_order_t order = H5Tget_order(type);
    is_plain = is_plain && (order == H5T_ORDER_LE || order == H5T_ORDER_BE) &&
               H5Tget_size(type) == (size_t)weir_type_bytes(encoding.type) &&
               H5Tget_precision(type) == 8 * H5Tget_size(type) && H5Tget_offset(type) == 0;
    encoding.is_swapped = is_plain && H5Tget_size(type) > 1 && order == H5T_ORDER_BE;
    return (dataset_type){encoding, is_plain};
}

static dataset_type integer_type(hid_t type, bool is_signed)
{
    static const weir_type types[][2] = {
        {WEIR_U8, WEIR_I8}, {WEIR_U16, WEIR_I16}, {WEIR_U32, WEIR_I32}, {WEIR_U64, WEIR_I64}};
    for (size_t width = 0; width < sizeof types / sizeof *types; width++)
        if (H5Tget_size(type) <= (size_t)1 << width)
            return finish(type, (weir_encoding){types[width][is_signed]}, true);
    return refuse("integers of more than 64 bits");
}

struct float_fields {
    size_t sign_at, exponent_at, exponent_bits, mantissa_at, mantissa_bits;
};

static dataset_type float_type(hid_t type)
{
    struct float_fields fields = {0};
    H5Tget_fields(type, &fields.sign_at, &fields.exponent_at, &fields.exponent_bits,
                  &fields.mantissa_at, &fields.mantissa_bits);
    size_t exponent = fields.exponent_bits, mantissa = fields.mantissa_bits;
    if (exponent < 1 || exponent > 11 || mantissa >= DBL_MANT_DIG || H5Tget_size(type) > 8)
        return refuse("floats wider than f64");
    bool is_ieee = fields.mantissa_at == 0 && fields.exponent_at == mantissa &&
                   fields.sign_at == mantissa + exponent && H5Tget_norm(type) == H5T_NORM_IMPLIED &&
                   H5Tget_ebias(type) == ((size_t)1 << (exponent - 1)) - 1;
    dataset_type half = finish(type, (weir_encoding){WEIR_U16, .is_half = true},
                               is_ieee && exponent == 5 && mantissa == 10);
    if (half.is_plain)
        return half;
    if (exponent <= 8 && mantissa < FLT_MANT_DIG)
        return finish(type, (weir_encoding){WEIR_F32},
                      is_ieee && exponent == 8 && mantissa == FLT_MANT_DIG - 1);
    return finish(type, (weir_encoding){WEIR_F64},
                  is_ieee && exponent == 11 && mantissa == DBL_MANT_DIG - 1);
}

/* h5py stores booleans so, too. */
static dataset_type enumeration_type(hid_t type)
{
    hid_t base = H5Tget_super(type);
    dataset_type result = integer_type(base, H5Tget_sign(base) == H5T_SGN_2);
    hdf5_close(base);
    if (result.encoding.type == WEIR_I8 && H5Tget_nmembers(type) == 2) {
        int8_t values[2] = {-1, -1};
        H5Tget_member_value(type, 0, &values[0]);
        H5Tget_member_value(type, 1, &values[1]);
        if (values[0] == 0 && values[1] == 1)
            result.encoding.type = WEIR_U8;
    }
    return result;
}

dataset_type dataset_type_of(hid_t type)
{
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
        return integer_type(type, H5Tget_sign(type) == H5T_SGN_2);
    case H5T_BITFIELD:
        return integer_type(type, false);
    case H5T_FLOAT:
        return float_type(type);
    case H5T_ENUM:
        return enumeration_type(type);
    case H5T_COMPOUND:
        return refuse("compound records or complex numbers");
    case H5T_STRING:
        return refuse("strings");
    case H5T_VLEN:
        return refuse("lists of variable length");
    case H5T_ARRAY:
        return refuse("samples that are themselves arrays");
    case H5T_REFERENCE:
        return refuse("references");
    default:
        return refuse("opaque samples");
    }
}
