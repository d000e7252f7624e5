# Both papers in full. Most of these datasets are downloaded.
comparisons:
  datasets: [TO, BS, EU, SW, LE, WR, CA, HO5, AB5, BA1-5, BA2-5, CO1-5, CO2-5, HO10, AB10, BA1-10, BA2-10, CO1-10, CO2-10]
