// The random sample of an audit.

const AUDIT_POOL = STUDIES.filter((study) => isReadable(study) && !study.in_training);

// The draw ignores the picks, and a larger one with the same seed holds the smaller one.
function randomSample(size, seed) {
  const pool = [...AUDIT_POOL];
  const random = splitMix64(seed);
  for (let i = 0; i < Math.min(size, pool.length); i++) {
    const j = i + Number(random() % BigInt(pool.length - i));
    [pool[i], pool[j]] = [pool[j], pool[i]];
  }
  return pool.slice(0, size);
}

// Math.random takes no seed.
function splitMix64(seed) {
  let counter = BigInt(seed);
  return () => {
    let z = (counter = BigInt.asUintN(64, counter + 0x9e3779b97f4a7c15n));
    z = BigInt.asUintN(64, (z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n);
    z = BigInt.asUintN(64, (z ^ (z >> 27n)) * 0x94d049bb133111ebn);
    return z ^ (z >> 31n);
  };
}
