type Fields = Record<string, string | number | boolean | undefined>;

function write(level: string, message: string, fields: Fields = {}): void {
  const pairs = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${JSON.stringify(value)}`,
  );
  process.stderr.write(`${[new Date().toISOString(), level, message, ...pairs].join(' ')}\n`);
}

/** Goes to standard error. Never pass a token, a cookie or a URL's query. */
export const log = {
  info: (message: string, fields?: Fields): void => write('info', message, fields),
  warn: (message: string, fields?: Fields): void => write('warn', message, fields),
  error: (message: string, fields?: Fields): void => write('error', message, fields),
};
