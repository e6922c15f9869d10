export function say(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** For what must stay out of piped output. */
export function note(line: string): void {
  process.stderr.write(`${line}\n`);
}
