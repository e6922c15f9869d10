/**
 * One line on the tests that were skipped. A test that can be skipped says why in its name: `(needs helm)`.
 * @param {{ fullName: string, status: string }[]} tests as in Vitest's JSON report
 * @returns {string | undefined}
 */
export function skipSummary(tests) {
  const skipped = tests.filter(({ status }) => status !== 'passed' && status !== 'failed');
  if (skipped.length === 0) return undefined;
  const reasons = skipped.map(({ fullName }) => {
    const [, what, needed] = /^(.*?) \(needs (.+?)\)/.exec(fullName) ?? [];
    return { what: what ?? fullName, why: needed ? `because they need ${needed}` : 'with no reason given' };
  });
  const parts = [...new Set(reasons.map(({ why }) => why))].map((why) => {
    const names = new Set(reasons.filter((each) => each.why === why).map(({ what }) => `"${what}"`));
    return `${why}, ${[...names].join(', ')}`;
  });
  return `Skipped ${skipped.length} of ${tests.length} tests: ${parts.join('; ')}.`;
}
