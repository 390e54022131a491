/* SPDX-License-Identifier: MIT */
/*
 * Barriers that keep the compiler from removing measured work. They need no library.
 *
 * upmu_keep(value)     The value must be computed, and all that it points to must be stored.
 * upmu_hide(variable)  The compiler forgets what the variable holds, so it cannot work ahead.
 * upmu_clobber()       Memory whose address has been kept must be stored now, and read again.
 *
 * An integer, pointer, float or double stays in its register, at no cost.
 */
#ifndef UPMU_KEEP_H
#define UPMU_KEEP_H

#ifdef __x86_64__
#define UPMU_FLOAT_REGISTER_ "x"
#else
#define UPMU_FLOAT_REGISTER_ "w"
#endif

#define upmu_clobber() __asm__ __volatile__("" : : : "memory")

#ifdef __cplusplus

extern "C++" {
#include <type_traits>

#define UPMU_BARRIER_ inline __attribute__((always_inline, no_instrument_function)) void

/* Where a T belongs: 0 is memory, 1 a general register, 2 a floating-point register. */
template <class T>
using upmu_place_ =
	std::integral_constant<int, (sizeof(T) > 8)		     ? 0 :
				    std::is_floating_point<T>::value ? 2 :
				    std::is_scalar<T>::value && !std::is_member_pointer<T>::value ?
								       1 :
								       0>;

#define UPMU_BARRIERS_(place, constraint)                                            \
	template <class T>                                                           \
	UPMU_BARRIER_ upmu_keep_(const T &value, std::integral_constant<int, place>) \
	{                                                                            \
		__asm__ __volatile__("" : : constraint(value) : "memory");           \
	}                                                                            \
	template <class T>                                                           \
	UPMU_BARRIER_ upmu_hide_(T &variable, std::integral_constant<int, place>)    \
	{                                                                            \
		__asm__ __volatile__("" : "+" constraint(variable));                 \
	}

UPMU_BARRIERS_(0, "m")
UPMU_BARRIERS_(1, "r")
UPMU_BARRIERS_(2, UPMU_FLOAT_REGISTER_)

template <class T> UPMU_BARRIER_ upmu_keep(const T &value)
{
	upmu_keep_(value, upmu_place_<T>());
}

template <class T> UPMU_BARRIER_ upmu_hide(T &variable)
{
	upmu_hide_(variable, upmu_place_<T>());
}
}

#else

/* The classes 1 to 5 are integers, characters, enums, booleans and pointers; 8 is floating. */
#define UPMU_IS_CLASS_(x, first, last)                                                    \
	(__builtin_classify_type(x) >= (first) && __builtin_classify_type(x) <= (last) && \
	 sizeof(__typeof__((void)0, (x))) <= 8)
#define UPMU_IS_WORD_(x) UPMU_IS_CLASS_(x, 1, 5)
#define UPMU_IS_FLOAT_(x) UPMU_IS_CLASS_(x, 8, 8)
#define UPMU_IS_OTHER_(x) (!UPMU_IS_WORD_(x) && !UPMU_IS_FLOAT_(x))
/* A branch that is not taken must compile too, so it gets a stand-in of a type that suits it. */
#define UPMU_IF_(test, x, stand_in) __builtin_choose_expr(test(x), (x), (stand_in){ 0 })

#define UPMU_READ_(test, x, stand_in, constraint) \
	if (test(x))                              \
	__asm__ __volatile__("" : : constraint(UPMU_IF_(test, x, stand_in)) : "memory")
#define UPMU_WRITE_(test, x, stand_in, constraint) \
	if (test(x))                               \
	__asm__ __volatile__("" : "+" constraint(UPMU_IF_(test, x, stand_in)))
#define UPMU_BY_PLACE_(barrier, x, other)                                 \
	do {                                                              \
		barrier(UPMU_IS_WORD_, x, long, "r");                     \
		barrier(UPMU_IS_FLOAT_, x, double, UPMU_FLOAT_REGISTER_); \
		barrier(UPMU_IS_OTHER_, x, long, other);                  \
	} while (0)

#define upmu_keep(...) UPMU_BY_PLACE_(UPMU_READ_, (__VA_ARGS__), "m,r")
#define upmu_hide(x) UPMU_BY_PLACE_(UPMU_WRITE_, x, "m")

#endif

#endif
