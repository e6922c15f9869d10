import { isAppError, type AppError } from '@/lib/errors';

export type Checked<Value> = { value: Value; error?: undefined } | { value?: undefined; error: AppError };

/** Builds a request from a form's fields, or says what is wrong with them. */
export function check<Value>(build: () => Value): Checked<Value> {
  try {
    return { value: build() };
  } catch (error) {
    if (isAppError(error)) return { error };
    throw error;
  }
}

/** An error's message, if it is about this field or something inside it. At its field, it need not give the path. */
export function fieldError(error: unknown, field: string): string | undefined {
  if (!isAppError(error) || !`${error.details.field}.`.startsWith(`${field}.`)) return undefined;
  const { message, details } = error;
  const path = details.field ?? '';
  if (!message.startsWith(`${path} `)) return message;
  return wordsFor(path.slice(field.length + 1)) + message.slice(path.length);
}

/** What to call the part of a field that is at this path inside it. */
function wordsFor(inner: string): string {
  if (!inner) return 'This';
  if (/^\d+$/.test(inner)) return `Entry ${Number(inner) + 1}`;
  return /^(name|namespace|port)$/.test(inner) ? `The ${inner}` : `"${inner}"`;
}

export type Bind<Values> = <Key extends keyof Values & string>(
  key: Key,
  path?: string,
) => { value: Values[Key]; onChange(value: Values[Key]): void; error?: string };

/** Gives each control of a form its props. `path` is where the request has that field, if not at its key, below `under`. */
export function binder<Values>(
  values: Values,
  edit: (changes: Partial<Values>) => void,
  error?: unknown,
  under?: string,
): Bind<Values> {
  return (key, path = key) => ({
    value: values[key],
    onChange: (value) => edit({ [key]: value } as unknown as Partial<Values>),
    error: fieldError(error, under ? `${under}.${path}` : path),
  });
}

/** The latest values, with whatever the user has changed since the form opened on `original`. */
export function rebased<Values extends object>(original: Values, typed: Values, latest: Values): Values {
  const own = (Object.keys(typed) as (keyof Values)[]).filter(
    (key) => JSON.stringify(typed[key]) !== JSON.stringify(original[key]),
  );
  return { ...latest, ...Object.fromEntries(own.map((key) => [key, typed[key]])) };
}
