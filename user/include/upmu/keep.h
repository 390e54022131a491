/* SPDX-License-Identifier: MIT */
/*
 * Barriers that keep the compiler from removing measured work. They need no library.
 *
 * upmu_keep(value)     The value must be computed, and all that it points to must be stored.
 * upmu_hide(variable)  The compiler forgets what the variable holds, so it cannot work ahead.
 * upmu_clobber()       Memory whose address has been kept must be stored now, and read again.
 *
 * An integer, pointer, float, double or SIMD vector stays in its register, at no cost. A vector
 * of 32 or 64 bytes needs -mavx or -mavx512f for that; a target attribute is not enough.
 *
 * In C++, upmu_keep(p[i] = 7) keeps the store too. In C an assignment gives only a value, and Clang
 * may drop a store to memory that nothing reads: write p[i] = 7; upmu_keep(p);
 */
#ifndef UPMU_KEEP_H
#define UPMU_KEEP_H

/* The register of a floating-point number or a vector, and the bytes of the widest. */
#if !defined(__x86_64__)
#define UPMU_SIMD_REGISTER_ "w"
#define UPMU_SIMD_BYTES_ 16
#elif defined(__AVX512F__)
#define UPMU_SIMD_REGISTER_ "v"
#define UPMU_SIMD_BYTES_ 64
#elif defined(__AVX__)
#define UPMU_SIMD_REGISTER_ "x"
#define UPMU_SIMD_BYTES_ 32
#else
#define UPMU_SIMD_REGISTER_ "x"
#define UPMU_SIMD_BYTES_ 16
#endif

/* Clang has no x86 register for a narrower vector. */
#if defined(__x86_64__) && defined(__clang__)
#define UPMU_SIMD_LEAST_ 16
#else
#define UPMU_SIMD_LEAST_ 8
#endif

#define upmu_clobber() __asm__ __volatile__("" : : : "memory")

#ifdef __cplusplus

extern "C++" {
#include <type_traits>

#define UPMU_BARRIER_ inline __attribute__((always_inline, no_instrument_function)) void

enum upmu_place_ {
	UPMU_IN_MEMORY_,
	UPMU_IN_WORD_,
	UPMU_IN_SIMD_
};

/* A vector is the one thing with a subscript that is no class, array or pointer. */
template <class T, class = void> struct upmu_is_vector_ : std::false_type {
};
template <class T>
struct upmu_is_vector_<
	T, typename std::enable_if<!std::is_class<T>::value && !std::is_union<T>::value &&
					   !std::is_array<T>::value && !std::is_scalar<T>::value,
				   decltype((void)(*static_cast<T *>(nullptr))[0])>::type>
    : std::true_type {
};

template <class T> struct upmu_place_of_ {
	static constexpr bool word =
		std::is_scalar<T>::value && !std::is_member_pointer<T>::value && sizeof(T) <= 8;
	static constexpr bool simd = (word && std::is_floating_point<T>::value) ||
				     (upmu_is_vector_<T>::value && sizeof(T) >= UPMU_SIMD_LEAST_ &&
				      sizeof(T) <= UPMU_SIMD_BYTES_);
	static constexpr upmu_place_ otherwise = word ? UPMU_IN_WORD_ : UPMU_IN_MEMORY_;
	using type = std::integral_constant<upmu_place_, simd ? UPMU_IN_SIMD_ : otherwise>;
};

#define UPMU_BARRIERS_(place, constraint)                                                    \
	template <class T>                                                                   \
	UPMU_BARRIER_ upmu_keep_(const T &value, std::integral_constant<upmu_place_, place>) \
	{                                                                                    \
		__asm__ __volatile__("" : : constraint(value) : "memory");                   \
	}                                                                                    \
	template <class T>                                                                   \
	UPMU_BARRIER_ upmu_hide_(T &variable, std::integral_constant<upmu_place_, place>)    \
	{                                                                                    \
		__asm__ __volatile__("" : "+" constraint(variable));                         \
	}

UPMU_BARRIERS_(UPMU_IN_MEMORY_, "m")
UPMU_BARRIERS_(UPMU_IN_WORD_, "r")
UPMU_BARRIERS_(UPMU_IN_SIMD_, UPMU_SIMD_REGISTER_)

#ifdef __clang__

/*
 * Clang drops stores to new memory whose address never escapes, whatever an asm says, and passing it
 * the address would send every local variable to memory. An atomic load does neither: it vanishes for
 * a local, and elsewhere it is a plain load that must find the value stored.
 */
template <class T> UPMU_BARRIER_ upmu_load_and_keep_(const T &value, std::true_type /* a word */)
{
	typename std::remove_cv<T>::type copy;

	__atomic_load(&value, &copy, __ATOMIC_RELAXED);
	upmu_keep_(copy, typename upmu_place_of_<T>::type());
}

template <class T> UPMU_BARRIER_ upmu_load_and_keep_(const T &value, std::false_type)
{
	if (upmu_place_of_<T>::simd)
		(void)__atomic_load_n((const char *)__builtin_addressof(value), __ATOMIC_RELAXED);
	upmu_keep_(value, typename upmu_place_of_<T>::type());
}

template <class T> UPMU_BARRIER_ upmu_keep(const T &value)
{
	upmu_load_and_keep_(value, std::integral_constant<bool, upmu_place_of_<T>::word>());
}

#else

template <class T> UPMU_BARRIER_ upmu_keep(const T &value)
{
	upmu_keep_(value, typename upmu_place_of_<T>::type());
}

#endif

template <class T> UPMU_BARRIER_ upmu_hide(T &variable)
{
	upmu_hide_(variable, typename upmu_place_of_<T>::type());
}
}

#else

/*
 * The classes 1 to 5 are integers, characters, enums, booleans and pointers, and 8 is floating. A
 * vector has 19, or in older compilers none.
 */
#define UPMU_CLASS_(x) __builtin_classify_type(x)
#define UPMU_SIZE_(x) sizeof(__typeof__((void)0, (x)))
#define UPMU_IS_WORD_(x) (UPMU_CLASS_(x) >= 1 && UPMU_CLASS_(x) <= 5 && UPMU_SIZE_(x) <= 8)
#define UPMU_IS_VECTOR_(x) \
	((UPMU_CLASS_(x) == 19 || UPMU_CLASS_(x) == -1) && UPMU_SIZE_(x) >= UPMU_SIMD_LEAST_)
#define UPMU_IS_SIMD_(x)                                \
	((UPMU_CLASS_(x) == 8 && UPMU_SIZE_(x) <= 8) || \
	 (UPMU_IS_VECTOR_(x) && UPMU_SIZE_(x) <= UPMU_SIMD_BYTES_))
#define UPMU_IS_OTHER_(x) (!UPMU_IS_WORD_(x) && !UPMU_IS_SIMD_(x))
/* A branch that is not taken must compile too, so it gets a stand-in of a type that suits it. */
#define UPMU_IF_(test, x, stand_in) __builtin_choose_expr(test(x), (x), (stand_in){ 0 })

#define UPMU_READ_(test, x, stand_in, constraint) \
	if (test(x))                              \
	__asm__ __volatile__("" : : constraint(UPMU_IF_(test, x, stand_in)) : "memory")
#define UPMU_WRITE_(test, x, stand_in, constraint) \
	if (test(x))                               \
	__asm__ __volatile__("" : "+" constraint(UPMU_IF_(test, x, stand_in)))
#define UPMU_BY_PLACE_(barrier, x, other)                               \
	do {                                                            \
		barrier(UPMU_IS_WORD_, x, long, "r");                   \
		barrier(UPMU_IS_SIMD_, x, double, UPMU_SIMD_REGISTER_); \
		barrier(UPMU_IS_OTHER_, x, long, other);                \
	} while (0)

/* Clang takes a value with no address for "m" only beside another choice. */
#define upmu_keep(...) UPMU_BY_PLACE_(UPMU_READ_, (__VA_ARGS__), "m,r")
#define upmu_hide(x) UPMU_BY_PLACE_(UPMU_WRITE_, x, "m")

#endif

#endif
