/* For functions that are written once and run on the host and on a GPU. */
#ifndef WEFT_CORE_ANYWHERE_H
#define WEFT_CORE_ANYWHERE_H

#ifdef __CUDACC__
#define WEFT_ANYWHERE static inline __host__ __device__
#else
#define WEFT_ANYWHERE static inline
#endif

#endif
