export interface TimeInText {
  at: string;
  /** It followed "at", and "in 3h" or "3h ago" can take the place of both. */
  isRelative: boolean;
}

const TIME = /((?<=^|\s)(?:at )?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z)/;

/** The words and the times of a finding's text, in order. A time in quotes is someone's input, and stays as it is. */
export function splitTimes(text: string): (string | TimeInText)[] {
  return text
    .split(TIME)
    .map((part, index) =>
      index % 2 === 0 ? part : { at: part.replace('at ', ''), isRelative: part.startsWith('at ') },
    );
}
