export {
  detachFromBlueprint as DELETE,
  getLineage as GET,
  updateFromBlueprint as POST,
} from '@/server/control-planes/lineage';
