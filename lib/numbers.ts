export const count = (value: number): string => value.toLocaleString('en');
export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
/** For a count that may leave something out. */
export const countOrMore = (value: number, isPartial = false): string => `${isPartial ? '≥ ' : ''}${count(value)}`;
export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
