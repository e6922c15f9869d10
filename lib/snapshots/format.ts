/* What every snapshot's file keeps to, whether it was taken here or uploaded. */

export const HEADER = { format: 'planedeck-snapshot', version: 1 };

export const MOST_SAVED = { objects: 250_000, characters: 4 * 2 ** 30 };
