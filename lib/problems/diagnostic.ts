export const SEVERITIES = ['critical', 'warning', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** What an error, a guard's problem, a finding and a plan's issue all begin with. */
export interface Diagnostic<Code> {
  code: Code;
  message: string;
}
