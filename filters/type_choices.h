/* The words for a parameter that holds a weir_type, in the order of that enum. */
#ifndef WEIR_FILTERS_TYPE_CHOICES_H
#define WEIR_FILTERS_TYPE_CHOICES_H

#define TYPE_CHOICES "auto|u8|u16|i16|i32|i64|f32|f64|i8|u32|u64"

#endif
