import { requestScope } from './request-scope';

export const LOG_FORMATS = ['text', 'json'] as const;
export type LogFormat = (typeof LOG_FORMATS)[number];

type Fields = Record<string, string | number | boolean | undefined>;

let logFormat: LogFormat = 'text';

let logsInfo = true;

/** For a command that says in its own words what it has done. */
export function logOnlyProblems(): void {
  logsInfo = false;
}

export function setLogFormat(format: LogFormat): void {
  logFormat = format;
}

function write(level: string, message: string, given?: Fields): void {
  const time = new Date().toISOString();
  const fields = { requestId: requestScope.getStore()?.id, ...given };
  const pairs = (): string[] =>
    Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${JSON.stringify(value)}`));
  const line =
    logFormat === 'json'
      ? JSON.stringify({ time, level, message, ...fields })
      : [time, level, message, ...pairs()].join(' ');
  process.stderr.write(`${line}\n`);
}

/** Goes to standard error. Never pass a token, a cookie or a URL's query. */
export const log = {
  info: (message: string, fields?: Fields): void => (logsInfo ? write('info', message, fields) : undefined),
  warn: (message: string, fields?: Fields): void => write('warn', message, fields),
  error: (message: string, fields?: Fields): void => write('error', message, fields),
};
