export * from '../schemas/class-limits';
