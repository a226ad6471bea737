// Describes the parameters of a CUDA or HIP kernel in numbers, for src/backends/rtc/types.c. It
// follows the program's own text, so every name has a prefix that no macro is likely to have.

template <int gpulua_is_pointer, unsigned long long gpulua_size, int gpulua_scalar,
          int gpulua_lanes>
struct gpulua_type {};
template <int gpulua_number, class... gpulua_t> struct gpulua_answer {};

template <int gpulua_s, int gpulua_l> struct gpulua_codes {
  static const int gpulua_scalar = gpulua_s, gpulua_lanes = gpulua_l;
};

// Each scalar and vector type gets a specialization. An enumeration counts as its integer type.
template <class gpulua_t, bool = __is_enum(gpulua_t)> struct gpulua_of : gpulua_codes<0, 0> {};
template <class gpulua_t>
struct gpulua_of<gpulua_t, true> : gpulua_of<__underlying_type(gpulua_t)> {};
template <class gpulua_t> struct gpulua_of<const gpulua_t, false> : gpulua_of<gpulua_t> {};
template <class gpulua_t> struct gpulua_of<volatile gpulua_t, false> : gpulua_of<gpulua_t> {};
template <class gpulua_t> struct gpulua_of<const volatile gpulua_t, false> : gpulua_of<gpulua_t> {};

// The size is 0 for void, a function and an incomplete type.
template <int gpulua_is_pointer, class gpulua_t, class = char> struct gpulua_describe {
  typedef gpulua_type<gpulua_is_pointer, 0, 0, 0> gpulua_is;
};
template <int gpulua_is_pointer, class gpulua_t>
struct gpulua_describe<gpulua_is_pointer, gpulua_t, decltype(char(sizeof(gpulua_t)))> {
  typedef gpulua_type<gpulua_is_pointer, sizeof(gpulua_t), gpulua_of<gpulua_t>::gpulua_scalar,
                      gpulua_of<gpulua_t>::gpulua_lanes>
      gpulua_is;
};

template <class gpulua_t> struct gpulua_parameter : gpulua_describe<0, gpulua_t> {};
template <class gpulua_t> struct gpulua_parameter<gpulua_t *> : gpulua_describe<1, gpulua_t> {};
template <class gpulua_t, decltype(sizeof 0) gpulua_length>
struct gpulua_parameter<gpulua_t (*)[gpulua_length]> : gpulua_parameter<gpulua_t *> {};
template <class gpulua_t> struct gpulua_parameter<gpulua_t &> : gpulua_describe<1, gpulua_t> {};

template <int gpulua_number, class... gpulua_t>
__host__ __device__ gpulua_answer<gpulua_number, typename gpulua_parameter<gpulua_t>::gpulua_is...>
gpulua_ask(void (*)(gpulua_t...));
