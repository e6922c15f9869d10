const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Does the work. If a signal ends the process meanwhile, `lastly` runs first, and must not wait for anything. */
export async function unlessInterrupted<T>(work: () => Promise<T>, lastly: () => void): Promise<T> {
  const leave = (signal: NodeJS.Signals): void => {
    lastly();
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.once(signal, leave);
  try {
    return await work();
  } finally {
    for (const signal of SIGNALS) process.off(signal, leave);
  }
}
