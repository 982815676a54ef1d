/* HDF5's settings and types, as stores use them. */
#include "dataservice/hdf5_common.h"

#include "dataservice/pool.h"

hid_t hdf5_file_access(void)
{
    H5dont_atexit(); /* its exit handler crashes on a file that could not be closed */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); /* checksums on its metadata */
    H5Pset_alignment(access, 1, PAGE_BYTES);
    H5Pset_file_locking(access, false, true); /* a store is never changed once it has its name */
    return access;
}

hid_t hdf5_type(weir_type type)
{
    const hid_t types[] = {
        [WEIR_ANY] = H5I_INVALID_HID, [WEIR_U8] = H5T_STD_U8LE,    [WEIR_U16] = H5T_STD_U16LE,
        [WEIR_I16] = H5T_STD_I16LE,   [WEIR_I32] = H5T_STD_I32LE,  [WEIR_I64] = H5T_STD_I64LE,
        [WEIR_F32] = H5T_IEEE_F32LE,  [WEIR_F64] = H5T_IEEE_F64LE,
    };
    return types[type];
}

void hdf5_close(hid_t identifier)
{
    if (identifier >= 0)
        H5Idec_ref(identifier);
}
