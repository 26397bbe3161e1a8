"""The elements of FHIR R4 that are read, as structures for DuckDB's `from_json`."""

_CONCEPT = {
    "coding": [{"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR"}],
    "text": "VARCHAR",
}
_QUANTITY = {"value": "VARCHAR", "comparator": "VARCHAR", "unit": "VARCHAR", "code": "VARCHAR"}
_PERIOD = {"start": "VARCHAR", "end": "VARCHAR"}
_IDENTIFIER = {"system": "VARCHAR", "value": "VARCHAR"}
_REFERENCE = {
    "reference": "VARCHAR",
    "type": "VARCHAR",
    "display": "VARCHAR",
    "identifier": _IDENTIFIER,
}
_COMPONENT = {
    "code": _CONCEPT,
    "valueQuantity": _QUANTITY,
    "valueString": "VARCHAR",
    "valueInteger": "VARCHAR",
}
_INGREDIENT = {"itemCodeableConcept": _CONCEPT, "itemReference": _REFERENCE, "isActive": "BOOLEAN"}
_REPEAT = {
    "boundsPeriod": _PERIOD,
    "boundsDuration": _QUANTITY,
    "boundsRange": {"high": _QUANTITY},
    "count": "DOUBLE",
    "frequency": "DOUBLE",
    "period": "DOUBLE",
    "periodUnit": "VARCHAR",
}
_DOSAGE = {
    "sequence": "INTEGER",
    "route": _CONCEPT,
    "timing": {"event": ["VARCHAR"], "repeat": _REPEAT},
}
# Elements of type JSON are parsed later, where present: each typed one costs time on every line.
_RESOURCE = {
    "resourceType": "VARCHAR",
    "id": "VARCHAR",
    "meta": {"versionId": "VARCHAR", "lastUpdated": "VARCHAR"},
    "status": "VARCHAR",
    "subject": _REFERENCE,
    "identifier": "JSON",
    "contained": "JSON",
    "modifierExtension": "JSON",
    # Patient
    "gender": "VARCHAR",
    "birthDate": "VARCHAR",
    "link": "JSON",
    # Observation and Specimen
    **_COMPONENT,
    "component": [_COMPONENT],
    "effectiveDateTime": "VARCHAR",
    "effectiveInstant": "VARCHAR",
    "effectivePeriod": _PERIOD,
    "effectiveTiming": "JSON",
    "issued": "VARCHAR",
    "specimen": _REFERENCE,
    "bodySite": "JSON",
    "category": "JSON",
    "focus": "JSON",
    "type": "JSON",
    "collection": "JSON",
    # Medication and the resources that refer to it
    "intent": "VARCHAR",
    "doNotPerform": "BOOLEAN",
    "authoredOn": "VARCHAR",
    "dateAsserted": "VARCHAR",
    "reportedBoolean": "BOOLEAN",
    "reportedReference": "JSON",
    "medicationCodeableConcept": "JSON",
    "medicationReference": _REFERENCE,
    "form": "JSON",
    "ingredient": "JSON",
    "dosageInstruction": "JSON",
    "dosage": "JSON",
    "daysSupply": _QUANTITY,
    "dispenseRequest": {
        "validityPeriod": _PERIOD,
        "expectedSupplyDuration": _QUANTITY,
        "numberOfRepeatsAllowed": "DOUBLE",
    },
    "whenHandedOver": "VARCHAR",
    "whenPrepared": "VARCHAR",
}

# The keys are parameters of create_macros.sql.
STRUCTURES = {
    "resource": _RESOURCE,
    "concept": _CONCEPT,
    "identifiers": [_IDENTIFIER],
    "links": [{"type": "VARCHAR", "other": _REFERENCE}],
    "ingredients": [_INGREDIENT],
    "medications": [{"id": "VARCHAR", "code": _CONCEPT, "ingredient": [_INGREDIENT]}],
    "dosages": [_DOSAGE],
}
