import { benchApply } from './addons/apply';
import { benchRest } from './addons/rest';

/* An add-on of 30 CRDs beside kubectl, and what a fleet with current add-ons costs at rest. The argument is that fleet's size. */

const given = process.argv[2];
if (given === undefined || given === 'apply') await benchApply();
if (given !== 'apply') await benchRest(Number(given ?? 10_000));
