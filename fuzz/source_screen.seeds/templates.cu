0
#ifdef WIDE
template <class T, int N = (1 > 0)> __global__ void low(T *y, Pair<T, Box<T>> p) {
  *y = static_cast<T>(p.first) > 0 ? ns::limit<T>::most : *y;
}
#endif
template <> __global__ void low<float>(float *y);
extern "C" __global__ void k(const float *__restrict__ y, float x) { assert(x <= *y); }
