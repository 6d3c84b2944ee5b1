<!DOCTYPE a [<!ENTITY e SYSTEM 'gone.ent'>]><a a='1'>&e;</a>
